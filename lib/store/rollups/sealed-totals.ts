// Sealed totals count the operations whose spans are gone. They are stored as rollups with a negated width, and share
// no operation with the other rollups. Every period that has any event has a sealed rollup, because sealed totals
// cannot be worked out again.

import { groupBy } from "../../collections";
import {
  type AggregatePart,
  type Aggregates,
  emptyAggregates,
  PARTS,
  splitPairKey,
} from "../../ledger/measures/aggregates";
import { ByteWriter } from "../../spans/bytes";
import { addEncodedSumTables, encodeSumTable } from "../codec/sum-table";
import type { Range } from "../ranges";
import { finestSealedWidth, type SealedPeriod } from "../sealing/state";
import type { RollupKey, TableReader, TableWriter } from "../tables/tables";
import { DAY, HOUR, MINUTE, SECOND } from "../time-units";
import { addRollups, type RangeQuery } from "./sum-range";

const SEALED_WIDTHS = [DAY, HOUR, MINUTE];

const listDays = (sealed: Range[]): number[] => [
  ...new Set(sealed.map(({ from }) => Math.floor(from / (DAY * SECOND)))),
];

/** A smaller sum table is always decoded and added up again. */
const LARGE_SUM_TABLE_BYTES = 256 * 1024;

/**
 * Rows with the same key add up when they are read. So a few more rows can be appended to a large sum table, which
 * would be slow to decode for every batch. The table is added up again each time its length doubles, to keep it
 * compact.
 */
const mayAppend = ({ length }: Buffer, more: number): boolean =>
  length >= LARGE_SUM_TABLE_BYTES && Math.clz32(length) === Math.clz32(length + more);

/** Collects what will be added to the sealed totals. */
export class SealedAdditions {
  readonly #rollups = new Map<string, RollupKey & { own: Aggregates | undefined; narrower: Aggregates[] }>();

  aggregatesAt(width: number, bucket: number, stringId: number): Aggregates {
    const rollup = this.#getOrCreate(width, bucket, stringId);
    rollup.own ??= emptyAggregates(PARTS);
    return rollup.own;
  }

  /** Adds the finest rollups to the wider rollups that contain them. */
  widen(): this {
    for (const { width, bucket, stringId, own } of [...this.#rollups.values()])
      for (const wide of SEALED_WIDTHS)
        if (own && wide > width)
          this.#getOrCreate(wide, Math.floor((bucket * width) / wide), stringId).narrower.push(own);
    return this;
  }

  /** Decodes only one stored rollup at a time, to limit memory. */
  async writeTo(writer: Pick<TableWriter, "readWholeRollups" | "putRollups">): Promise<void> {
    const [bytes, scratch] = [new ByteWriter(), emptyAggregates(PARTS)];
    for (const sameBucket of groupBy(this.#rollups.values(), ({ width, bucket }) => `${width} ${bucket}`).values()) {
      const { width, bucket } = sameBucket[0] as RollupKey;
      const stringIds = sameBucket.map(({ stringId }) => stringId);
      const stored = new Map(
        (await writer.readWholeRollups(-width, bucket, stringIds)).map(({ stringId, sumTables }) => [
          stringId,
          sumTables,
        ]),
      );
      const rollups = sameBucket.map(({ stringId, own, narrower }) => {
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

  #getOrCreate(width: number, bucket: number, stringId: number) {
    const key = `${width} ${bucket} ${stringId}`;
    const rollup = this.#rollups.get(key) ?? { width, bucket, stringId, own: undefined, narrower: [] };
    this.#rollups.set(key, rollup);
    return rollup;
  }
}

/** Adds every period of the finest width that starts within the query's range. It reads the widest rollups that fit. */
export async function sumSealedRange<P extends AggregatePart>(
  reader: TableReader,
  { filter, range, parts, widths, aggregatesAt, unseen }: RangeQuery<P>,
): Promise<void> {
  const finest = finestSealedWidth(filter);
  const roundUp = (time: number): number => Math.ceil(time / (finest * SECOND)) * finest;
  let gaps = [{ from: roundUp(range.from), to: roundUp(range.to) }];
  for (const width of SEALED_WIDTHS.filter((each) => each === finest || (each > finest && widths.includes(each)))) {
    const fitting = gaps.map(({ from, to }) => ({ from: Math.ceil(from / width), to: Math.floor(to / width) }));
    const buckets = fitting.filter(({ from, to }) => from < to);
    await addRollups(reader, -width, Object.values(filter)[0] ?? 0, buckets, { parts, aggregatesAt, unseen });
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

export async function forgetDay(writer: Pick<TableWriter, "dropRollups" | "dropArrivals">, day: number): Promise<void> {
  for (const width of SEALED_WIDTHS)
    await writer.dropRollups(-width, { from: (day * DAY) / width, to: ((day + 1) * DAY) / width });
  await writer.dropArrivals({ from: day * DAY * SECOND, to: (day + 1) * DAY * SECOND });
}

/** A period has a rollup for each of its names and tenants, and there may be very many of those. */
const ROLLUPS_TOGETHER = 500;

/** Adds one ledger's sealed totals to another's. */
export async function copySealedTotals(from: TableReader, to: TableWriter, sealed: SealedPeriod[]): Promise<void> {
  for (const day of listDays(sealed)) {
    for (const width of SEALED_WIDTHS) {
      for (let [bucket, end] = [(day * DAY) / width, ((day + 1) * DAY) / width]; bucket < end; bucket += 60) {
        const buckets = Array.from({ length: Math.min(60, end - bucket) }, (_, at) => bucket + at);
        for (const [each, keys] of groupBy(await from.listRollups(-width, buckets), ([own]) => own)) {
          for (const stringIds = keys.map(([, stringId]) => stringId); stringIds.length > 0; ) {
            const additions = new SealedAdditions();
            for (const { stringId, sumTables } of await from.readWholeRollups(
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

/**
 * Returns every string id that a partition's sealed totals refer to. A day's rollup for all operations names all the
 * layers, traits and services of that day.
 */
export async function findSealedStringIds(
  reader: Pick<TableReader, "readRollups" | "listRollups">,
): Promise<Set<number>> {
  const used = new Set<number>();
  const parts = ["layers", "layerFlow", "traits", "services", "members"] as const;
  for (const { bucket } of await reader.readRollups(-DAY, 0, [{ from: 0, to: Number.MAX_SAFE_INTEGER }], ["totals"])) {
    const aggregates = emptyAggregates(parts);
    for (const { sumTables } of await reader.readRollups(-DAY, 0, [{ from: bucket, to: bucket + 1 }], parts))
      addEncodedSumTables(aggregates, parts, sumTables);
    // The key of a row is a string id, or a pair that ends in a string id. The layer of a pair also has its own row.
    for (const part of parts) aggregates[part].visit((key) => void used.add(splitPairKey(key)[1]));
    for (const [, stringId] of await reader.listRollups(-DAY, [bucket])) used.add(stringId);
  }
  return used;
}
