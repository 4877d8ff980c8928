// The physical tables of one partition's ledger. This interface is internal to the store: `sql/` implements it, and
// the other files of this folder build `PartitionReader` and `PartitionTransaction` on it.

import type { Account } from "../../ledger/measures/account";
import type { AggregatePart } from "../../ledger/measures/aggregates";
import type { Rows } from "../codec/rows";
import type { DimensionFilter, ListRequest, Partition, Progress, RankedOperation } from "../partition";
import type { Range } from "../ranges";
import type { Kept } from "../sealing/kept";
import type { ArrivalCount } from "../stored";

export interface PartitionWithTables extends Partition {
  /** Returns a reader for single requests. Each request may see a later commit than the one before. */
  readLatestTables(): TableReader;
  /** Everything that `work` reads is from the same commit. */
  readTables<T>(work: (tables: TableReader) => Promise<T>): Promise<T>;
  /** What `work` writes is committed together, or not at all. Unless `synced` is true, a power cut may undo it. */
  write<T>(work: (tables: TableWriter) => Promise<T>, synced?: boolean): Promise<T>;
}

/** Every partition has its tables. `Partition` leaves them out, so that code outside the store cannot reach them. */
export const withTables = (partition: Partition): PartitionWithTables => partition as PartitionWithTables;

/** A Bloom filter of the span ids in the blocks at a range of journal positions. */
export interface SpanFilter extends Range {
  bits: Buffer;
}

/** See `id-index/key-pages.ts`. */
export interface KeyPage {
  slot: number;
  keys: Buffer;
}

/** A change to one operation's account. */
export interface Revision {
  row: number;
  before: Account | undefined;
  after: Account | undefined;
}

/**
 * Marks an operation that the accountant must be able to find again without its id. With a time, the operation
 * expires then unless more spans arrive. Without a time, the operation is not counted.
 */
export interface DeadlineWatch {
  row: number;
  expiresAt: number | undefined;
}

/** Identifies the aggregates of one period, which lasts `width` seconds from the second `bucket` × `width`. */
export interface RollupKey {
  width: number;
  bucket: number;
  /** The value of a dimension, or 0 for all operations. */
  stringId: number;
}

export interface Rollup extends RollupKey {
  /** Holds one encoded sum table for each part that was requested. */
  sumTables: Buffer[];
}

/** An encoded `PartitionMessage`, or encoded `DeferredWork` if the recipient is the partition itself. */
export interface MessageRow {
  row: number;
  /** The recipient. */
  partition: number;
  records: Buffer;
  /** Holds the link messages, or the rows of the pieces for deferred work. */
  json: string;
}

export interface TableReader {
  progress(): Promise<Progress>;

  readKeyPages(slots: number[]): Promise<Buffer[]>;
  readKeyRuns(): Promise<Buffer[]>;
  /** Only a closed epoch has a filter. */
  readKeyFilter(epoch: number): Promise<Buffer>;
  /** Returns the last filters that end before this position, newest first. */
  readSpanFilters(position: number, limit: number): Promise<SpanFilter[]>;

  readTraces(rows: number[]): Promise<Rows>;
  readOperations(rows: number[]): Promise<Rows>;
  /** Returns about `limit` rows below `row`, highest first. It skips no row that holds a trace or an operation. */
  listRowsBelow(row: number, limit: number): Promise<number[]>;
  /** Returns the given rows that hold a trace or an operation. */
  findRowsInUse(rows: number[]): Promise<Set<number>>;
  listExpiredRows(before: number, limit: number): Promise<number[]>;
  /** Returns the rows of the operations that are not counted, in order. */
  listUncountedRows(after: number, limit: number): Promise<number[]>;

  list(request: ListRequest): Promise<RankedOperation[]>;
  /** Returns at least the first `limit` operations that started within `range`, oldest first, with background work. */
  listOldest(range: Range, limit: number): Promise<{ row: number; startedAt: number }[]>;
  extent(range: Range, background?: boolean): Promise<Range | undefined>;
  /**
   * Yields each operation that started in one of `ranges`, once. With `includesEarlier`, it also yields the operations
   * that started earlier and may have an event in one of the ranges. With `background`, it yields the runs of
   * background work instead.
   */
  scanOperations(
    filter: DimensionFilter,
    ranges: Range[],
    includesEarlier: boolean,
    background?: boolean,
  ): AsyncIterable<Rows>;

  /** `buckets` are ranges of bucket numbers. A rollup of more than `largest` bytes is returned with no sum tables. */
  readRollups(
    width: number,
    stringId: number,
    buckets: Range[],
    parts: readonly AggregatePart[],
    largest?: number,
  ): Promise<Rollup[]>;
  /** Reads rollups with all their parts. */
  readWholeRollups(width: number, bucket: number, stringIds: number[]): Promise<Rollup[]>;
  /** Lists the rollups that exist in these buckets. */
  listRollups(width: number, buckets: number[]): Promise<[bucket: number, stringId: number][]>;
  sumArrivals(range: Range): Promise<Omit<ArrivalCount, "minute">[]>;

  readMessages(partition: number, after: number, limit: number): Promise<MessageRow[]>;

  /** Returns the entries whose hash is above `after`, in order of hash. */
  listKept(after: number, limit: number): Promise<Kept[]>;
  findKept(hashes: number[]): Promise<Map<number, Kept>>;
  measureKept(): Promise<{ minute: number; bytes: number }[]>;
}

export interface TableWriter extends TableReader {
  putProgress(progress: Progress): Promise<void>;

  putKeyRun(run: number, keys: Buffer): Promise<void>;
  dropKeyRuns(): Promise<void>;
  putKeyEpoch(epoch: number, filter: Buffer, pages: KeyPage[]): Promise<void>;
  dropKeyEpoch(epoch: number, slots: Range): Promise<void>;
  putSpanFilter(filter: SpanFilter): Promise<void>;
  /** Drops the filters that end at one of these positions. */
  dropSpanFilters(positions: Range): Promise<void>;

  putTraces(traces: Rows): Promise<void>;
  putOperations(operations: Rows, revisions: Revision[]): Promise<void>;
  /** Removes the watches of the `ended` rows, and then adds `watches`. */
  putWatches(ended: number[], watches: DeadlineWatch[]): Promise<void>;

  /** Each rollup must have a sum table for every part. */
  putRollups(rollups: Rollup[]): Promise<void>;
  /** Without `stringIds`, it drops the rollups of every string id. */
  dropRollups(width: number, buckets: Range, stringIds?: number[]): Promise<void>;
  countArrivals(counts: ArrivalCount[]): Promise<void>;
  dropArrivals(range: Range): Promise<void>;

  putMessages(messages: MessageRow[]): Promise<void>;
  dropMessages(partition: number, upTo: number): Promise<void>;

  putKept(kept: Kept[]): Promise<void>;
  dropKept(hashes: number[]): Promise<void>;
}
