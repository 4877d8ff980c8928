import { type Account, withinLayer } from "../../ledger/measures/account";
import { aggregate } from "../../ledger/measures/aggregate";
import { type AggregatePart, type Aggregates, isFlow } from "../../ledger/measures/aggregates";
import { blankAccount } from "../codec/account";
import { readCounted } from "../codec/operation";
import { RowReader } from "../codec/rows";
import { addEncodedSumTables } from "../codec/sum-table";
import type { DimensionFilter, PartitionReader } from "../partition";
import type { Range } from "../ranges";
import { contains } from "../ranges";

export const SECOND = 1e6;

/** The widths of cells, in seconds, widest first. */
export const WIDTHS = [86_400, 3600, 600, 60, 10, 1];

export interface RangeQuery<P extends AggregatePart> {
  filter: DimensionFilter;
  /** Cells are not kept by layer, so this reads every account. The parts that are keyed by layer are the quick way. */
  layer?: number;
  range: Range;
  parts: readonly P[];
  /** The widths of the cells that may be used. Each such cell must fall within one tally. */
  widths: number[];
  aggregatesAt(time: number): Aggregates<P>;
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
export async function addRollups<P extends AggregatePart>(
  reader: PartitionReader,
  width: number,
  stringId: number,
  buckets: Range[],
  { parts, aggregatesAt }: Pick<RangeQuery<P>, "parts" | "aggregatesAt">,
): Promise<number[]> {
  const rollups = await reader.rollups(width, stringId, buckets, parts, LARGEST_READ_TOGETHER);
  for (const rollup of rollups) {
    const { bucket } = rollup;
    const whole =
      rollup.sumTables.length > 0
        ? [rollup]
        : await reader.rollups(width, stringId, [{ from: bucket, to: bucket + 1 }], parts);
    for (const { sumTables } of whole)
      addEncodedSumTables(aggregatesAt(bucket * Math.abs(width) * SECOND), parts, sumTables);
  }
  return rollups.map(({ bucket }) => bucket);
}

/**
 * Adds up one partition's operations. A cell that exists is exact, but only busy periods have one:
 * the widest cells that fit are used, then narrower ones in the gaps, then the accounts in what is left.
 */
export async function sumRange<P extends AggregatePart>(
  reader: PartitionReader,
  question: RangeQuery<P>,
): Promise<void> {
  const { filter, layer, range, parts, aggregatesAt } = question;
  const stringIds = Object.values(filter);
  let gaps = range.from < range.to ? [range] : [];

  for (const width of stringIds.length > 1 || layer !== undefined ? [] : question.widths) {
    const length = width * SECOND;
    const buckets = gaps
      .map(({ from, to }) => ({ from: Math.ceil(from / length), to: Math.floor(to / length) }))
      .filter(({ from, to }) => from < to);
    const found = buckets.length ? await addRollups(reader, width, stringIds[0] ?? 0, buckets, question) : [];
    gaps = without(
      gaps,
      found.map((bucket) => bucket * length).sort((a, b) => a - b),
      length,
    );
  }

  if (gaps.length === 0) return;
  const inGap = (time: number): Aggregates<P> | undefined => (contains(gaps, time) ? aggregatesAt(time) : undefined);
  await forEachAccount(reader, filter, gaps, parts.some(isFlow), (whole) => {
    const account = layer === undefined ? whole : withinLayer(whole, layer);
    if (account) aggregate(account, 1, inGap);
  });
}

/** An account lasts only until the next is visited. */
export async function forEachAccount(
  reader: PartitionReader,
  filter: DimensionFilter,
  ranges: Range[],
  earlier: boolean,
  visit: (account: Account) => void,
): Promise<void> {
  const account = blankAccount();
  for await (const rows of reader.within(filter, ranges, earlier))
    for (const row = new RowReader(rows); row.next(); ) visit(readCounted(row, account));
}
