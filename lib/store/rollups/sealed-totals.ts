// The totals of operations whose spans are gone. They are cells with a negated width, and share no operation with
// the other cells. Unlike those, every period that has anything has one, and they cannot be worked out again.

import { groupBy } from "../../collections";
import { type Dimension, filtersManyValued } from "../../ledger/dimensions";

import {
  type AggregatePart,
  type Aggregates,
  emptyAggregates,
  PARTS,
  splitPairKey,
} from "../../ledger/measures/aggregates";
import { ByteWriter } from "../../spans/bytes";
import { addEncodedSumTables, encodeSumTable } from "../codec/sum-table";
import type { PartitionReader, PartitionWriter, RollupKey } from "../partition";
import type { Range } from "../ranges";
import type { Sealed } from "../sealing/state";
import { addRollups, type RangeQuery, SECOND } from "./sum-range";

export const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const WIDTHS = [DAY, HOUR, MINUTE];

/** The width in seconds of the finest sealed rollups for this filter. Some dimensions have too many values for minutes. */
export const finestFor = (filter: Partial<Record<Dimension, unknown>>): number =>
  filtersManyValued(filter) ? HOUR : MINUTE;

const daysOf = (sealed: Range[]): number[] => [...new Set(sealed.map(({ from }) => Math.floor(from / (DAY * SECOND))))];

/** Smaller sheets are always added up afresh. */
const LARGE_SUM_TABLE_BYTES = 256 * 1024;

/**
 * Rows with the same key add up when they are read, so a few more can be put after a large sheet, which would be slow to
 * decode at every batch. It is added up afresh each time that its length doubles, which keeps it compact.
 */
const mayAppend = ({ length }: Buffer, more: number): boolean =>
  length >= LARGE_SUM_TABLE_BYTES && Math.clz32(length) === Math.clz32(length + more);

/** What is to be added to sealed totals. */
export class SealedAdditions {
  readonly #rollups = new Map<string, RollupKey & { own: Aggregates | undefined; narrower: Aggregates[] }>();

  aggregatesAt(width: number, bucket: number, stringId: number): Aggregates {
    const rollup = this.#rollupOf(width, bucket, stringId);
    rollup.own ??= emptyAggregates(PARTS);
    return rollup.own;
  }

  /** Adds the finest cells to the wider ones. */
  widen(): this {
    for (const { width, bucket, stringId, own } of [...this.#rollups.values()])
      for (const wide of WIDTHS)
        if (own && wide > width) this.#rollupOf(wide, Math.floor((bucket * width) / wide), stringId).narrower.push(own);
    return this;
  }

  /** Only one cell is decoded at a time. */
  async writeTo(writer: Pick<PartitionWriter, "wholeRollups" | "putRollups">): Promise<void> {
    const [bytes, scratch] = [new ByteWriter(), emptyAggregates(PARTS)];
    for (const alike of groupBy(this.#rollups.values(), ({ width, bucket }) => `${width} ${bucket}`).values()) {
      const { width, bucket } = alike[0] as RollupKey;
      const stringIds = alike.map(({ stringId }) => stringId);
      const stored = new Map(
        (await writer.wholeRollups(-width, bucket, stringIds)).map(({ stringId, sumTables }) => [stringId, sumTables]),
      );
      const rollups = alike.map(({ stringId, own, narrower }) => {
        const sumTables = PARTS.map((part, at) => {
          const [sum, before] = [scratch[part], stored.get(stringId)?.[at]];
          sum.clear();
          for (const aggregates of own ? [own, ...narrower] : narrower) sum.addSumTable(aggregates[part]);
          const added = encodeSumTable(bytes, sum);
          if (!before?.length) return added;
          if (mayAppend(before, added.length)) return Buffer.concat([before, added]);
          addEncodedSumTables(scratch, [part], [before]);
          return encodeSumTable(bytes, sum);
        });
        return { width: -width, bucket, stringId, sumTables };
      });
      await writer.putRollups(rollups);
    }
  }

  #rollupOf(width: number, bucket: number, stringId: number) {
    const key = `${width} ${bucket} ${stringId}`;
    const rollup = this.#rollups.get(key) ?? { width, bucket, stringId, own: undefined, narrower: [] };
    this.#rollups.set(key, rollup);
    return rollup;
  }
}

/** Adds each of the finest cells that starts within the question's range, through the widest that fit. */
export async function sumSealedRange<P extends AggregatePart>(
  reader: PartitionReader,
  { filter, range, parts, widths, aggregatesAt }: RangeQuery<P>,
): Promise<void> {
  const finest = finestFor(filter);
  const snapped = (time: number): number => Math.ceil(time / (finest * SECOND)) * finest;
  let gaps = [{ from: snapped(range.from), to: snapped(range.to) }];
  for (const width of WIDTHS.filter((each) => each === finest || (each > finest && widths.includes(each)))) {
    const fitting = gaps.map(({ from, to }) => ({ from: Math.ceil(from / width), to: Math.floor(to / width) }));
    const buckets = fitting.filter(({ from, to }) => from < to);
    await addRollups(reader, -width, Object.values(filter)[0] ?? 0, buckets, { parts, aggregatesAt });
    gaps = gaps.flatMap((gap, at) => {
      const { from, to } = fitting[at] as Range;
      return from < to
        ? [
            { from: gap.from, to: from * width },
            { from: to * width, to: gap.to },
          ]
        : gap;
    });
  }
}

export async function forgetDay(
  writer: Pick<PartitionWriter, "dropRollups" | "dropArrivals">,
  day: number,
): Promise<void> {
  for (const width of WIDTHS)
    await writer.dropRollups(-width, { from: (day * DAY) / width, to: ((day + 1) * DAY) / width });
  await writer.dropArrivals({ from: day * DAY * SECOND, to: (day + 1) * DAY * SECOND });
}

/** A period has a cell for each of its names and tenants, and those may be very many. */
const ROLLUPS_TOGETHER = 500;

/** Adds one ledger's sealed totals to another's. */
export async function copySealedTotals(from: PartitionReader, to: PartitionWriter, sealed: Sealed[]): Promise<void> {
  for (const day of daysOf(sealed)) {
    for (const width of WIDTHS) {
      for (let [bucket, end] = [(day * DAY) / width, ((day + 1) * DAY) / width]; bucket < end; bucket += 60) {
        const buckets = Array.from({ length: Math.min(60, end - bucket) }, (_, at) => bucket + at);
        for (const [each, keys] of groupBy(await from.rollupsIn(-width, buckets), ([own]) => own)) {
          for (const stringIds = keys.map(([, stringId]) => stringId); stringIds.length > 0; ) {
            const additions = new SealedAdditions();
            for (const { stringId, sumTables } of await from.wholeRollups(
              -width,
              each,
              stringIds.splice(-ROLLUPS_TOGETHER),
            ))
              addEncodedSumTables(additions.aggregatesAt(width, each, stringId), PARTS, sumTables);
            await additions.writeTo(to);
          }
        }
      }
    }
  }
}

/** Every term that a partition's sealed totals refer to. A day's cell for all operations names all of that day's. */
export async function stringIdsInSealedTotals(
  reader: Pick<PartitionReader, "rollups" | "rollupsIn">,
): Promise<Set<number>> {
  const used = new Set<number>();
  const parts = ["layers", "layerFlow", "traits", "services", "members"] as const;
  for (const { bucket } of await reader.rollups(-DAY, 0, [{ from: 0, to: Number.MAX_SAFE_INTEGER }], ["totals"])) {
    const aggregates = emptyAggregates(parts);
    for (const { sumTables } of await reader.rollups(-DAY, 0, [{ from: bucket, to: bucket + 1 }], parts))
      addEncodedSumTables(aggregates, parts, sumTables);
    // The key of a row is a term, or a pair that ends in one. A pair's layer has a row of its own.
    for (const part of parts) aggregates[part].visit((key) => void used.add(splitPairKey(key)[1]));
    for (const [, stringId] of await reader.rollupsIn(-DAY, [bucket])) used.add(stringId);
  }
  return used;
}
