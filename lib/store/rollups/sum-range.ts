import { type Account, withinLayer } from "../../ledger/measures/account";
import { aggregate } from "../../ledger/measures/aggregate";
import { type AggregatePart, type Aggregates, isFlow } from "../../ledger/measures/aggregates";
import { blankAccount } from "../codec/account";
import { readCounted } from "../codec/operation";
import { RowReader } from "../codec/rows";
import { addEncodedSumTables } from "../codec/sum-table";
import type { DimensionFilter, TotalsQuery } from "../partition";
import { contains, type Range } from "../ranges";
import type { TableReader } from "../tables/tables";
import { SECOND } from "../time-units";

/** The widths of rollups, in seconds, widest first. */
export const WIDTHS = [86_400, 3600, 600, 60, 10, 1];

export interface RangeQuery<P extends AggregatePart> extends Omit<TotalsQuery<P>, "stepMs" | "includesSealed"> {
  /** The widths of the rollups that may be used. `aggregatesAt` must be constant throughout each such rollup. */
  widths: number[];
}

/** Returns what is left of `gaps` without the rollups that begin at `starts`. Both lists must be in order. */
function subtractCovered(gaps: Range[], starts: number[], length: number): Range[] {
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

/** Larger rollups are read one at a time, so that a long window with many layers is never all in memory. */
const LARGEST_READ_TOGETHER = 128 * 1024;

/** Adds the rollups of one width, which is negative for sealed rollups. Returns the buckets that have a rollup. */
export async function addRollups<P extends AggregatePart>(
  reader: TableReader,
  width: number,
  stringId: number,
  buckets: Range[],
  { parts, aggregatesAt, unseen }: Pick<RangeQuery<P>, "parts" | "aggregatesAt" | "unseen">,
): Promise<number[]> {
  const rollups = await reader.readRollups(width, stringId, buckets, parts, LARGEST_READ_TOGETHER);
  for (const rollup of rollups) {
    const { bucket } = rollup;
    const whole =
      rollup.sumTables.length > 0
        ? [rollup]
        : await reader.readRollups(width, stringId, [{ from: bucket, to: bucket + 1 }], parts);
    for (const { sumTables } of whole)
      addEncodedSumTables(aggregatesAt(bucket * Math.abs(width) * SECOND), parts, sumTables, unseen);
  }
  return rollups.map(({ bucket }) => bucket);
}

/**
 * Adds up one partition's operations. A rollup that exists is exact, but only busy periods have one. So this uses the
 * widest rollups that fit, then narrower rollups in the gaps, and then the accounts in the remaining gaps.
 */
export async function sumRange<P extends AggregatePart>(reader: TableReader, query: RangeQuery<P>): Promise<void> {
  const { filter, layer, range, parts, covers, aggregatesAt } = query;
  const stringIds = Object.values(filter);
  let gaps = range.from < range.to ? [range] : [];

  for (const width of stringIds.length > 1 || layer !== undefined ? [] : query.widths) {
    const length = width * SECOND;
    const buckets = gaps
      .map(({ from, to }) => ({ from: Math.ceil(from / length), to: Math.floor(to / length) }))
      .filter(({ from, to }) => from < to);
    const found = buckets.length ? await addRollups(reader, width, stringIds[0] ?? 0, buckets, query) : [];
    gaps = subtractCovered(
      gaps,
      found.map((bucket) => bucket * length).sort((a, b) => a - b),
      length,
    );
  }

  if (gaps.length === 0) return;
  const inGap = (time: number): Aggregates<P> | undefined => (contains(gaps, time) ? aggregatesAt(time) : undefined);
  await forEachAccount(reader, filter, gaps, parts.some(isFlow), covers, (whole) => {
    const account = layer === undefined ? whole : withinLayer(whole, layer);
    if (account) aggregate(account, 1, inGap, query.unseen);
  });
}

/** The account that `visit` receives is overwritten by the next one. */
export async function forEachAccount(
  reader: TableReader,
  filter: DimensionFilter,
  ranges: Range[],
  includesEarlier: boolean,
  covers: TotalsQuery<never>["covers"],
  visit: (account: Account) => void,
): Promise<void> {
  const account = blankAccount();
  // Background work is counted only at its start, so no earlier run adds to a range.
  for (const background of covers === "both" ? [false, true] : [covers === "background"])
    for await (const rows of reader.scanOperations(filter, ranges, includesEarlier && !background, background))
      for (const row = new RowReader(rows); row.next(); ) visit(readCounted(row, account));
}
