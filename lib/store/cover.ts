import { type Account, withinLayer } from "../ledger/account";
import { post } from "../ledger/post";
import { isFlow, type Part, type Tally } from "../ledger/tally";
import { blankAccount } from "./codec/account";
import { readCounted } from "./codec/operation";
import { RowReader } from "./codec/rows";
import { addEncodedSheets } from "./codec/sheet";
import { contains } from "./ranges";
import type { PartitionReader, Range, TermFilter } from "./store";

export const SECOND = 1e6;

/** The widths of cells, in seconds, widest first. */
export const WIDTHS = [86_400, 3600, 600, 60, 10, 1];

export interface Question<P extends Part> {
  filter: TermFilter;
  /** Cells are not kept by layer, so this reads every account. The parts that are keyed by layer are the quick way. */
  layer?: number;
  range: Range;
  parts: readonly P[];
  /** The widths of the cells that may be used. Each such cell must fall within one tally. */
  widths: number[];
  tallyAt(time: number): Tally<P>;
}

/** What is left of `gaps` once the cells that start at `starts` are taken out. Both are in order. */
function without(gaps: Range[], starts: number[], length: number): Range[] {
  const left: Range[] = [];
  let next = 0;
  for (const { from, to } of gaps) {
    let uncovered = from;
    for (; (starts[next] ?? Infinity) < to; next++) {
      const start = starts[next] as number;
      if (start > uncovered) left.push({ from: uncovered, to: start });
      uncovered = start + length;
    }
    if (uncovered < to) left.push({ from: uncovered, to });
  }
  return left;
}

/** Larger cells are read one at a time, so that a long window with many layers is never in memory at once. */
const LARGEST_READ_TOGETHER = 128 * 1024;

/** Adds the cells of one width, which is negative for sealed ones, and gives the buckets that have one. */
export async function addCells<P extends Part>(
  reader: PartitionReader,
  width: number,
  term: number,
  buckets: Range[],
  { parts, tallyAt }: Pick<Question<P>, "parts" | "tallyAt">,
): Promise<number[]> {
  const cells = await reader.cells(width, term, buckets, parts, LARGEST_READ_TOGETHER);
  for (const cell of cells) {
    const { bucket } = cell;
    const whole =
      cell.sheets.length > 0 ? [cell] : await reader.cells(width, term, [{ from: bucket, to: bucket + 1 }], parts);
    for (const { sheets } of whole) addEncodedSheets(tallyAt(bucket * Math.abs(width) * SECOND), parts, sheets);
  }
  return cells.map(({ bucket }) => bucket);
}

/**
 * Adds up one partition's operations. A cell that exists is exact, but only busy periods have one:
 * the widest cells that fit are used, then narrower ones in the gaps, then the accounts in what is left.
 */
export async function cover<P extends Part>(reader: PartitionReader, question: Question<P>): Promise<void> {
  const { filter, layer, range, parts, tallyAt } = question;
  const terms = Object.values(filter);
  let gaps = range.from < range.to ? [range] : [];

  for (const width of terms.length > 1 || layer !== undefined ? [] : question.widths) {
    const length = width * SECOND;
    const buckets = gaps
      .map(({ from, to }) => ({ from: Math.ceil(from / length), to: Math.floor(to / length) }))
      .filter(({ from, to }) => from < to);
    const found = buckets.length ? await addCells(reader, width, terms[0] ?? 0, buckets, question) : [];
    gaps = without(
      gaps,
      found.map((bucket) => bucket * length).sort((a, b) => a - b),
      length,
    );
  }

  if (gaps.length === 0) return;
  const inGap = (time: number): Tally<P> | undefined => (contains(gaps, time) ? tallyAt(time) : undefined);
  await forEachAccount(reader, filter, gaps, parts.some(isFlow), (whole) => {
    const account = layer === undefined ? whole : withinLayer(whole, layer);
    if (account) post(account, 1, inGap);
  });
}

/** An account lasts only until the next is visited. */
export async function forEachAccount(
  reader: PartitionReader,
  filter: TermFilter,
  ranges: Range[],
  earlier: boolean,
  visit: (account: Account) => void,
): Promise<void> {
  const account = blankAccount();
  for await (const rows of reader.within(filter, ranges, earlier))
    for (const row = new RowReader(rows); row.next(); ) visit(readCounted(row, account));
}
