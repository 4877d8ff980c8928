import { stringify } from "csv-stringify/sync";
import { DIMENSIONS } from "../../ledger/dimensions";
import type { Store } from "../../store/store";
import type { Selection } from "../core/selection";
import { type ListOptions, type OperationItem, queryOperations } from "./list";

const PAGE = 2000;

const COLUMNS: (keyof OperationItem)[] = [
  "id",
  "scope",
  ...DIMENSIONS,
  "identity",
  "outcome",
  "degraded",
  "provisional",
  "sampled",
  "startedAt",
  "endedAt",
  "attempts",
  "steps",
  "workMs",
  "wastedMs",
  "cost",
  "duplicateEffects",
  "possibleDuplicates",
  "background",
];

/** Text that a spreadsheet would run as a formula gets a leading quote. */
export const toCsv = (rows: object[], columns: string[], header: boolean): string =>
  stringify(rows, { columns, header, bom: header, escape_formulas: true, cast: { boolean: String } });

const toCsvRow = (item: OperationItem): object => ({
  ...item,
  startedAt: new Date(item.startedAt).toISOString(),
  endedAt: new Date(item.endedAt).toISOString(),
});

/** Yields every operation of a list, one page at a time. */
export async function* exportOperations(
  store: Store,
  selection: Selection,
  options: ListOptions,
  format: "csv" | "json",
  now: number,
): AsyncGenerator<string> {
  yield format === "csv" ? toCsv([], COLUMNS, true) : "[";
  let separator = "\n";
  let cursor: string | undefined;
  do {
    const page = await queryOperations(store, selection, { ...options, limit: PAGE, cursor }, now);
    cursor = page.next ?? undefined;
    if (page.operations.length === 0) continue;
    yield format === "csv"
      ? toCsv(page.operations.map(toCsvRow), COLUMNS, false)
      : separator + page.operations.map((item) => JSON.stringify(item)).join(",\n");
    separator = ",\n";
  } while (cursor);
  if (format === "json") yield "\n]\n";
}
