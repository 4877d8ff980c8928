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
import type { Range } from "../ranges";
import type { Revision, Rollup, RollupKey, TableWriter } from "../tables/tables";
import { SECOND } from "../time-units";
import { aggregator } from "./aggregator";
import type { RollupCandidate, RollupCandidates } from "./candidates";
import { RollupChanges } from "./changes";
import { EncodedAccounts } from "./encoded-accounts";
import { forEachAccount, sumRange, WIDTHS } from "./sum-range";

/** A revision, with the places of its two accounts in `EncodedAccounts`. */
export interface PlacedRevision extends Revision {
  beforeAt: number | undefined;
  afterAt: number;
}

/**
 * How long one commit may spend creating wide rollups. The rest wait for the next commit. The time grows with their
 * number, so that they do not accumulate while history is imported.
 */
const creationBudgetMs = (waiting: number): number => Math.min(2000, Math.max(150, waiting / 8));
const CLOCK_SAMPLES = 32;
/** A period whose sums take more memory than this has no wide rollup. Queries then read the narrower rollups. */
const LARGEST_ROLLUP_BYTES = 256 * 2 ** 20;

class RollupTooLarge extends Error {}

/** The seconds in which some accounts have events. */
class EventSeconds {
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

const toTimeRange = ({ width, bucket }: Omit<RollupKey, "stringId">): Range => ({
  from: bucket * width * SECOND,
  to: (bucket + 1) * width * SECOND,
});

/** Keeps every existing rollup exact during one transaction, and creates new rollups. */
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

  /** Call this before the revised accounts are written. */
  async revise(writer: TableWriter, revisions: PlacedRevision[]): Promise<void> {
    const seconds = new EventSeconds(revisions);
    for (const width of WIDTHS) await this.#loadExisting(writer, width, seconds.all);
    for (const second of seconds.all) await this.#createPredicted(writer, second);
    this.#sample(revisions);
    for (const candidate of this.candidates.takeSeconds()) {
      const changes = this.#getBucket(1, candidate.bucket) as RollupChanges;
      changes.create(candidate.stringId);
      await this.#addUp(writer, candidate, changes.getSeparate(candidate.stringId) as Aggregates);
    }
    this.#aggregate(revisions, [...seconds.all]);
  }

  #sample(revisions: PlacedRevision[]): void {
    const exists = (width: number, bucket: number, stringId: number): boolean =>
      this.#getBucket(width, bucket)?.stringIds.has(stringId) ?? false;
    for (const { before, after } of revisions)
      if (after)
        this.candidates.sample(after, after.attemptRecords.length - (before?.attemptRecords.length ?? 0), exists);
    // Take the median of a few ends, so that one span from 1970 does not look like a move to another period.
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

  /** Call this once all the accounts are written. */
  async finish(writer: TableWriter, now: number): Promise<void> {
    const changed: Rollup[] = [];
    for (const [width, buckets] of this.#buckets) {
      for (const [bucket, changes] of buckets) {
        const emptied: number[] = [];
        for (const rollup of await this.#applyChanges(writer, { width, bucket }, changes)) {
          if (rollup.sumTables.some(({ length }) => length > 0)) changed.push(rollup);
          else emptied.push(rollup.stringId);
        }
        if (emptied.length > 0) await writer.dropRollups(width, { from: bucket, to: bucket + 1 }, emptied);
      }
    }
    await writer.putRollups(changed);

    const settled = this.candidates.listSettled(this.#clock ?? now);
    const until = performance.now() + creationBudgetMs(settled.length);
    for (const candidate of settled) {
      this.candidates.remove(candidate);
      const aggregates = this.#clearScratch();
      if (await this.#addUp(writer, candidate, aggregates))
        await writer.putRollups([this.#encodeRollup(candidate, aggregates)]);
      if (performance.now() > until) break;
    }
  }

  async #applyChanges(
    writer: TableWriter,
    { width, bucket }: Omit<RollupKey, "stringId">,
    changes: RollupChanges,
  ): Promise<Rollup[]> {
    const byStringId = changes.sumByStringId();
    const stringIds = [...new Set([...byStringId.keys(), ...changes.deferredPlaces.keys()])];
    const known = stringIds.filter((stringId) => !changes.created.has(stringId));
    const stored = known.length > 0 ? await writer.readWholeRollups(width, bucket, known) : [];
    const created = stringIds.flatMap((stringId) =>
      changes.created.has(stringId) ? { stringId, sumTables: undefined } : [],
    );
    const rollups: Rollup[] = [];
    for (const { stringId, sumTables } of [...stored, ...created]) {
      const [aggregates, change] = [this.#clearScratch(), byStringId.get(stringId)];
      if (change) addAggregates(aggregates, change, PARTS);
      if (sumTables) addEncodedSumTables(aggregates, PARTS, sumTables);
      this.#aggregateDeferred(changes.deferredPlaces.get(stringId) ?? [], toTimeRange({ width, bucket }), aggregates);
      rollups.push(
        this.#encodeRollup(
          { width, bucket, stringId },
          this.#isTooLarge(width, aggregates) ? this.#clearScratch() : aggregates,
        ),
      );
    }
    return rollups;
  }

  #aggregateDeferred(places: number[], range: Range, aggregates: Aggregates): void {
    for (const place of places)
      aggregator.addWithin(this.accounts.readAt(Math.abs(place)), place < 0 ? -1 : 1, range, aggregates);
  }

  #clearScratch(): Aggregates {
    if (aggregatesBytes(this.#scratch) > this.largestBytes) this.#scratch = emptyAggregates(PARTS);
    for (const part of PARTS) this.#scratch[part].clear();
    return this.#scratch;
  }

  #getBucket(width: number, bucket: number): RollupChanges | undefined {
    return this.#buckets.get(width)?.get(bucket);
  }

  async #loadExisting(writer: TableWriter, width: number, seconds: Set<number>): Promise<void> {
    const buckets = this.#buckets.get(width) as Map<number, RollupChanges>;
    const unknown = [...new Set(Array.from(seconds, (second) => Math.floor(second / width)))].filter(
      (bucket) => !buckets.has(bucket),
    );
    if (unknown.length === 0) return;
    for (const bucket of unknown) buckets.set(bucket, new RollupChanges());
    for (const [bucket, stringId] of await writer.listRollups(width, unknown))
      buckets.get(bucket)?.stringIds.add(stringId);
  }

  /** A second that has no rollup yet gets all the rollups that it will probably need, from one read of its accounts. */
  async #createPredicted(writer: TableWriter, bucket: number): Promise<void> {
    const changes = this.#getBucket(1, bucket) as RollupChanges;
    if (changes.stringIds.size > 0) return;
    for (const stringId of this.candidates.predictBusy(bucket)) changes.create(stringId);
    if (changes.stringIds.size === 0) return;
    const onlyThisBucket = new Map([[bucket, changes]]);
    await forEachAccount(writer, {}, [toTimeRange({ width: 1, bucket })], true, "both", (account) => {
      aggregator.select(1, onlyThisBucket);
      aggregator.add(account, 1);
    });
  }

  #isTooLarge(width: number, aggregates: Aggregates): boolean {
    return width > 1 && aggregatesBytes(aggregates) > this.largestBytes;
  }

  /** A new rollup starts as the answer to a query for its own period. Returns false if it would be too large. */
  async #addUp(writer: TableWriter, candidate: RollupCandidate, aggregates: Aggregates): Promise<boolean> {
    const dimension = DIMENSIONS[candidate.dimension];
    try {
      await sumRange(writer, {
        filter: dimension ? { [dimension]: candidate.stringId } : {},
        range: toTimeRange(candidate),
        parts: PARTS,
        covers: "both",
        widths: WIDTHS.filter((narrower) => narrower < candidate.width),
        aggregatesAt: () => {
          if (this.#isTooLarge(candidate.width, aggregates)) throw new RollupTooLarge();
          return aggregates;
        },
      });
    } catch (error) {
      if (!(error instanceof RollupTooLarge)) throw error;
    }
    return !this.#isTooLarge(candidate.width, aggregates);
  }

  #encodeRollup({ width, bucket, stringId }: RollupKey, aggregates: Aggregates): Rollup {
    return { width, bucket, stringId, sumTables: PARTS.map((part) => encodeSumTable(this.bytes, aggregates[part])) };
  }
}
