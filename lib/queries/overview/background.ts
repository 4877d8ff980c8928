// Adds up background work, which is counted apart from demand.
import { compareText } from "../../ledger/facts/fact";
import { BACKGROUND_KINDS, type BackgroundKind } from "../../ledger/facts/outcomes";
import { BACKGROUND, splitPairKey } from "../../ledger/measures/aggregates";
import {
  type BackgroundSource,
  kindFromSourceKey,
  parseSourceText,
  readSource,
} from "../../ledger/measures/background-source";
import { readColumns, SumTable, sumRows } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { queryExtent } from "../core/extent";
import { projectColumns, topKeys } from "../core/narrow-tables";
import { queryAggregates, type Selection, toMillis } from "../core/selection";
import { forEachText, loadTexts } from "../core/texts";

const SOURCES_SHOWN = 8;
/** Sources with equal counts are put in order by their names, but only this many names are read for that. */
const TIES_SETTLED = 200;
/** The rows that are not wanted are all added to this row, which is never read. */
const UNWANTED = 0;

export interface BackgroundCounts {
  runs: number;
  failures: number;
  attempts: number;
  workMs: number;
}

export interface Background extends BackgroundCounts {
  /** The kinds that have a run. The kind with the most runs comes first. */
  kinds: (BackgroundCounts & { kind: BackgroundKind })[];
  /** The sources with the most failures come first, and then those with the most runs. */
  sources: (BackgroundCounts & BackgroundSource)[];
  /** The sum of the sources that are not listed. */
  other: (BackgroundCounts & { sources: number }) | null;
}

export interface BackgroundOptions {
  background?: BackgroundKind | "all";
  service?: string;
  limit?: number;
}

const NO_RUNS = new Array<number>(BACKGROUND.width).fill(0);

function readCounts(row: number[]): BackgroundCounts {
  const { runs, failures, attempts, work } = readColumns(row, BACKGROUND);
  return { runs, failures, attempts, workMs: toMillis(work) };
}

const toStringId = (key: number): number => splitPairKey(key)[1];

async function sumBySource(store: Store, selection: Selection, wanted: BackgroundKind | "all"): Promise<SumTable> {
  // The rows of names and tenants are stored with those of background work, and can be many. So look in the index first.
  if (!(await queryExtent(store, selection, true))) return new SumTable(BACKGROUND.width);
  const fold = (key: number): number => {
    const kind = kindFromSourceKey(key);
    return kind && (wanted === "all" || wanted === kind) ? key : UNWANTED;
  };
  const columns = NO_RUNS.map((_, column) => [column]);
  const narrowing = { members: projectColumns(columns, fold) };
  return (await queryAggregates(store, selection, ["members"], narrowing, "background")).members;
}

async function keepService(store: Store, keys: number[], service: string): Promise<number[]> {
  const kept = new Set<number>();
  await forEachText(store, keys.map(toStringId), (text, stringId) => {
    if (parseSourceText(text).service === service) kept.add(stringId);
  });
  return keys.filter((key) => kept.has(toStringId(key)));
}

async function listSources(store: Store, sums: SumTable, keys: Set<number>, limit: number): Promise<number[]> {
  const findTop = (column: number): number[] =>
    topKeys(sums, limit + TIES_SETTLED, (read, key) => (keys.has(key) ? read(column) : 0));
  const candidates = [...new Set([...findTop(BACKGROUND.failures), ...findTop(BACKGROUND.runs)])];
  const texts = await loadTexts(store, candidates.map(toStringId));
  const compareColumn = (column: number, a: number, b: number): number =>
    sums.valueAt(b, column) - sums.valueAt(a, column);
  return candidates
    .sort(
      (a, b) =>
        compareColumn(BACKGROUND.failures, a, b) ||
        compareColumn(BACKGROUND.runs, a, b) ||
        compareText(texts.get(toStringId(a)) as string, texts.get(toStringId(b)) as string) ||
        a - b,
    )
    .slice(0, limit);
}

/** Adds up the runs of background work that started in the window. */
export async function queryBackground(
  store: Store,
  selection: Selection,
  { background = "all", service, limit = SOURCES_SHOWN }: BackgroundOptions = {},
): Promise<Background> {
  const sums = await sumBySource(store, selection, background);
  const all = sums.keys.filter((key) => key !== UNWANTED);
  const keys = service === undefined ? all : await keepService(store, all, service);
  const addUp = (some: number[]): BackgroundCounts =>
    readCounts(some.reduce((total, key) => sumRows([total, sums.peek(key)]), NO_RUNS));
  const listed = await listSources(store, sums, new Set(keys), limit);
  const isListed = new Set(listed);
  const rest = keys.filter((key) => !isListed.has(key));
  return {
    ...addUp(keys),
    kinds: BACKGROUND_KINDS.map((kind) => ({ kind, ...addUp(keys.filter((key) => kindFromSourceKey(key) === kind)) }))
      .filter(({ runs }) => runs > 0)
      .sort((a, b) => b.runs - a.runs),
    sources: await store.strings.using(({ lookUpText }) =>
      listed.map((key) => ({ ...readSource(key, lookUpText), ...addUp([key]) })),
    ),
    other: rest.length > 0 ? { sources: rest.length, ...addUp(rest) } : null,
  };
}

/** Returns null under a filter by layer, because background work has no totals by layer and every run would be read. */
export const queryBackgroundForView = async (store: Store, selection: Selection): Promise<Background | null> =>
  selection.layer ? null : queryBackground(store, selection);
