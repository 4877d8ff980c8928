import { DIMENSIONS } from "../../ledger/dimensions";
import { type Account, followUpTime } from "../../ledger/measures/account";
import {
  type Aggregates,
  addAggregates,
  aggregatesBytes,
  emptyAggregates,
  PARTS,
} from "../../ledger/measures/aggregates";
import type { ByteWriter } from "../../spans/bytes";
import { addEncodedSumTables, encodeSumTable } from "../codec/sum-table";
import type { PartitionWriter, Revision, Rollup, RollupKey } from "../partition";
import type { Range } from "../ranges";
import { aggregator } from "./aggregator";
import type { RollupCandidate, RollupCandidates } from "./candidates";
import { RollupChanges } from "./changes";
import { EncodedAccounts } from "./encoded-accounts";
import { forEachAccount, SECOND, sumRange, WIDTHS } from "./sum-range";

/** With where its accounts are among the turn's encoded ones. */
export interface PlacedRevision extends Revision {
  beforeAt: number | undefined;
  afterAt: number;
}

/** How long one commit may spend making wide cells. The rest wait for the next, but must not pile up as history is taken in. */
const foundingMs = (waiting: number): number => Math.min(2000, Math.max(150, waiting / 8));
const CLOCK_SAMPLES = 32;
/** A period whose sums take more memory than this has no wide cell, and questions read the narrower ones within it. */
const LARGEST_ROLLUP_BYTES = 256 * 2 ** 20;

class TooLarge extends Error {}

/** The seconds in which some accounts have events. */
class Seconds {
  readonly all = new Set<number>();
  #last = -1;

  constructor(revisions: Revision[]) {
    for (const { before, after } of revisions) {
      if (before) this.#addAccount(before);
      if (after) this.#addAccount(after);
    }
  }

  #addAccount({ startedAt, usefulAt, attemptRecords }: Account): void {
    this.#add(startedAt);
    if (usefulAt) this.#add(usefulAt);
    for (const attemptRecord of attemptRecords) {
      this.#add(attemptRecord.startedAt);
      if (attemptRecord.readings) this.#add(followUpTime(attemptRecord) ?? attemptRecord.startedAt);
    }
  }

  #add(time: number): void {
    const second = Math.floor(time / SECOND);
    if (second !== this.#last) this.all.add(second);
    this.#last = second;
  }
}

const rangeOf = ({ width, bucket }: Omit<RollupKey, "stringId">): Range => ({
  from: bucket * width * SECOND,
  to: (bucket + 1) * width * SECOND,
});

/** Keeps every cell that exists exact, for the length of one turn, and makes new ones. */
export class RollupUpdater {
  readonly accounts = new EncodedAccounts();
  readonly #buckets = new Map(WIDTHS.map((width) => [width, new Map<number, RollupChanges>()]));
  #scratch = emptyAggregates(PARTS);
  #clock: number | undefined;

  constructor(
    private readonly candidates: RollupCandidates,
    private readonly bytes: ByteWriter,
    private readonly largestBytes = LARGEST_ROLLUP_BYTES,
  ) {}

  /** Call before the revised accounts are written. */
  async revise(writer: PartitionWriter, revisions: PlacedRevision[]): Promise<void> {
    const seconds = new Seconds(revisions);
    for (const width of WIDTHS) await this.#learn(writer, width, seconds.all);
    for (const second of seconds.all) await this.#foundExpected(writer, second);
    this.#sample(revisions);
    for (const candidate of this.candidates.takeSeconds()) {
      const changes = this.#bucket(1, candidate.bucket) as RollupChanges;
      changes.found(candidate.stringId);
      await this.#addUp(writer, candidate, changes.alone(candidate.stringId) as Aggregates);
    }
    this.#aggregate(revisions, [...seconds.all]);
  }

  #sample(revisions: PlacedRevision[]): void {
    const exists = (width: number, bucket: number, stringId: number): boolean =>
      this.#bucket(width, bucket)?.stringIds.has(stringId) ?? false;
    for (const { before, after } of revisions)
      if (after)
        this.candidates.sample(after, after.attemptRecords.length - (before?.attemptRecords.length ?? 0), exists);
    // The median of a few, so that a span from 1970 does not look like the stream moving on.
    const ends = revisions.slice(-CLOCK_SAMPLES).flatMap(({ after }) => after?.endedAt ?? []);
    this.#clock = ends.sort((a, b) => a - b)[ends.length >> 1] ?? this.#clock;
  }

  #aggregate(revisions: PlacedRevision[], seconds: number[]): void {
    for (const [width, buckets] of this.#buckets) {
      if (!seconds.some((second) => buckets.get(Math.floor(second / width))?.stringIds.size)) continue;
      aggregator.select(width, buckets);
      for (const { before, beforeAt, after, afterAt } of revisions) {
        if (before) aggregator.add(before, -1, beforeAt);
        if (after) aggregator.add(after, 1, afterAt);
      }
    }
  }

  /** Call once all accounts are written. */
  async finish(writer: PartitionWriter, now: number): Promise<void> {
    const changed: Rollup[] = [];
    for (const [width, buckets] of this.#buckets) {
      for (const [bucket, changes] of buckets) {
        const emptied: number[] = [];
        for (const rollup of await this.#changedRollups(writer, { width, bucket }, changes)) {
          if (rollup.sumTables.some(({ length }) => length > 0)) changed.push(rollup);
          else emptied.push(rollup.stringId);
        }
        if (emptied.length > 0) await writer.dropRollups(width, { from: bucket, to: bucket + 1 }, emptied);
      }
    }
    await writer.putRollups(changed);

    const settled = this.candidates.settled(this.#clock ?? now);
    const until = performance.now() + foundingMs(settled.length);
    for (const candidate of settled) {
      this.candidates.made(candidate);
      const aggregates = this.#cleared();
      if (await this.#addUp(writer, candidate, aggregates))
        await writer.putRollups([this.#rollupOf(candidate, aggregates)]);
      if (performance.now() > until) break;
    }
  }

  async #changedRollups(
    writer: PartitionWriter,
    { width, bucket }: Omit<RollupKey, "stringId">,
    changes: RollupChanges,
  ): Promise<Rollup[]> {
    const byStringId = changes.byStringId();
    const stringIds = [...new Set([...byStringId.keys(), ...changes.owed.keys()])];
    const known = stringIds.filter((stringId) => !changes.founded.has(stringId));
    const stored = known.length > 0 ? await writer.wholeRollups(width, bucket, known) : [];
    const founded = stringIds.flatMap((stringId) =>
      changes.founded.has(stringId) ? { stringId, sumTables: undefined } : [],
    );
    const rollups: Rollup[] = [];
    for (const { stringId, sumTables } of [...stored, ...founded]) {
      const [aggregates, change] = [this.#cleared(), byStringId.get(stringId)];
      if (change) addAggregates(aggregates, change, PARTS);
      if (sumTables) addEncodedSumTables(aggregates, PARTS, sumTables);
      this.#aggregatePending(changes.owed.get(stringId) ?? [], rangeOf({ width, bucket }), aggregates);
      rollups.push(
        this.#rollupOf({ width, bucket, stringId }, this.#isTooLarge(width, aggregates) ? this.#cleared() : aggregates),
      );
    }
    return rollups;
  }

  #aggregatePending(places: number[], range: Range, aggregates: Aggregates): void {
    for (const place of places)
      aggregator.addWithin(this.accounts.at(Math.abs(place)), place < 0 ? -1 : 1, range, aggregates);
  }

  #cleared(): Aggregates {
    if (aggregatesBytes(this.#scratch) > this.largestBytes) this.#scratch = emptyAggregates(PARTS);
    for (const part of PARTS) this.#scratch[part].clear();
    return this.#scratch;
  }

  #bucket(width: number, bucket: number): RollupChanges | undefined {
    return this.#buckets.get(width)?.get(bucket);
  }

  async #learn(writer: PartitionWriter, width: number, seconds: Set<number>): Promise<void> {
    const buckets = this.#buckets.get(width) as Map<number, RollupChanges>;
    const unknown = [...new Set(Array.from(seconds, (second) => Math.floor(second / width)))].filter(
      (bucket) => !buckets.has(bucket),
    );
    if (unknown.length === 0) return;
    for (const bucket of unknown) buckets.set(bucket, new RollupChanges());
    for (const [bucket, stringId] of await writer.rollupsIn(width, unknown))
      buckets.get(bucket)?.stringIds.add(stringId);
  }

  /** A second that has no cell yet gets all that it is expected to need, from one reading of its accounts. */
  async #foundExpected(writer: PartitionWriter, bucket: number): Promise<void> {
    const changes = this.#bucket(1, bucket) as RollupChanges;
    if (changes.stringIds.size > 0) return;
    for (const stringId of this.candidates.expectedIn(bucket)) changes.found(stringId);
    if (changes.stringIds.size === 0) return;
    const alone = new Map([[bucket, changes]]);
    await forEachAccount(writer, {}, [rangeOf({ width: 1, bucket })], true, (account) => {
      aggregator.select(1, alone);
      aggregator.add(account, 1);
    });
  }

  #isTooLarge(width: number, aggregates: Aggregates): boolean {
    return width > 1 && aggregatesBytes(aggregates) > this.largestBytes;
  }

  /** A new cell starts as the answer to its own question, from what is stored now. False if it would be too large. */
  async #addUp(writer: PartitionWriter, candidate: RollupCandidate, aggregates: Aggregates): Promise<boolean> {
    const dimension = DIMENSIONS[candidate.dimension];
    try {
      await sumRange(writer, {
        filter: dimension ? { [dimension]: candidate.stringId } : {},
        range: rangeOf(candidate),
        parts: PARTS,
        widths: WIDTHS.filter((narrower) => narrower < candidate.width),
        aggregatesAt: () => {
          if (this.#isTooLarge(candidate.width, aggregates)) throw new TooLarge();
          return aggregates;
        },
      });
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
    }
    return !this.#isTooLarge(candidate.width, aggregates);
  }

  #rollupOf({ width, bucket, stringId }: RollupKey, aggregates: Aggregates): Rollup {
    return { width, bucket, stringId, sumTables: PARTS.map((part) => encodeSumTable(this.bytes, aggregates[part])) };
  }
}
