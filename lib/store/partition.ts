import type { Dimension } from "../ledger/dimensions";
import type { Account } from "../ledger/measures/account";
import type { AggregatePart } from "../ledger/measures/aggregates";
import type { OperationRecord } from "./codec/operation-record";
import type { Rows } from "./codec/rows";
import type { JournalPartition } from "./journal/journal";
import type { Range } from "./ranges";
import type { Kept } from "./sealing/kept";

export interface Partition {
  journal: JournalPartition;
  /** For single questions, each of which may see a later moment. */
  readLatest(): PartitionReader;
  /** Everything that `work` reads is from one moment. */
  read<T>(work: (reader: PartitionReader) => Promise<T>): Promise<T>;
  /** Everything that `work` writes is committed together, or not at all. Unless it is `synced`, a power cut may undo it. */
  write<T>(work: (writer: PartitionWriter) => Promise<T>, synced?: boolean): Promise<T>;
}

/** How far a partition's accountant has got. It is committed with the work that it describes. */
export interface Progress {
  /** How many commits there have been. */
  revision: number;
  /** Blocks up to `position` are accounted for, but for those up to `backfill`, which a rebuild has yet to reach. */
  position: number;
  backfill: number;
  resolution: number;
  /** The last notice taken from each partition. */
  heard: number[];
  /** The last notice left for each. */
  sent: number[];
  /** The last number given to a trace, an operation or a notice. */
  row: number;
  /** The epochs of keys run from the first to the open one. */
  firstEpoch: number;
  epoch: number;
  spans: number;
  setAside: number;
  /** How far it has got with retention's order; see sealing.ts. */
  order: { id: number; cursor: number; done: boolean };
  /** The kept operations of the ledger before this one are yet to be entered. */
  restoresKept: boolean;
  /** The `archive` order, if any, whose remaining operations this ledger inherited as kept ones. */
  keepsOrder?: number;
  /** How many of its spans have been removed. */
  swept: number;
}

/** The term that each filtered dimension must have. */
export type DimensionFilter = Partial<Record<Dimension, number>>;

/** Of the blocks at some positions. */
export interface SpanFilter extends Range {
  bits: Buffer;
}

/** See key-pages.ts. */
export interface KeyPage {
  slot: number;
  keys: Buffer;
}

/** What becomes of one operation's account. */
export interface Revision {
  row: number;
  before: Account | undefined;
  after: Account | undefined;
}

/** An operation that will expire unless more is heard of it, or without a time, one that is not counted. */
export interface DeadlineWatch {
  row: number;
  expiresAt: number | undefined;
}

/** All but `oldest` run from the greatest down. */
export const SORTS = ["started", "oldest", "attempts", "cost", "work", "waste"] as const;
export type Sort = (typeof SORTS)[number];

/** A place in a list: the sorted value, the start, and a hash that breaks ties whatever the order of arrival. */
export type Rank = [number, number, number];

export interface RankedOperation {
  row: number;
  record: OperationRecord;
  account: Account;
  rank: Rank;
}

export interface ListRequest {
  range: Range;
  /** Also those that started before the range, and have an event in it or after it. */
  active: boolean;
  filter: DimensionFilter;
  outcome: number | undefined;
  /** The bits of the signs that they must all have. */
  signs: number;
  minAttempts: number | undefined;
  sort: Sort;
  beyond: Rank | undefined;
  limit: number;
}

/** The tally of one term (0 for all operations) over `width` seconds, from second `bucket` × `width`. */
export interface RollupKey {
  width: number;
  bucket: number;
  stringId: number;
}

export interface Rollup extends RollupKey {
  /** One for each part that was asked for. */
  sumTables: Buffer[];
}

/** Tells another partition's accountant that traces here have changed some of its operations, or its own what it has postponed. */
export interface PartitionMessage {
  row: number;
  partition: number;
  records: Buffer;
  /** For its traces, as JSON. */
  linkMessages: string;
}

/** One service's spans that ended in one minute (since the epoch), counted each time that they were sent. */
export interface ArrivalCount {
  minute: number;
  service: string;
  received: number;
  resent: number;
  late: number;
}

export interface PartitionReader {
  progress(): Promise<Progress>;
  keyPages(slots: number[]): Promise<Buffer[]>;
  keyRuns(): Promise<Buffer[]>;
  /** Of a closed epoch. */
  keyFilter(epoch: number): Promise<Buffer>;
  /** The last few that end before this position, newest first. */
  spanFilters(position: number, limit: number): Promise<SpanFilter[]>;
  traces(rows: number[]): Promise<Rows>;
  operations(rows: number[]): Promise<Rows>;
  expiring(before: number, limit: number): Promise<number[]>;
  /** The rows of those that are not counted, in order. */
  uncounted(after: number, limit: number): Promise<number[]>;
  /** In order. */
  list(request: ListRequest): Promise<RankedOperation[]>;
  /** At least the first `limit` to start within `range`, in order. */
  oldest(range: Range, limit: number): Promise<{ row: number; startedAt: number }[]>;
  /** The first and last start of any operation within `range`. */
  extent(range: Range): Promise<Range | undefined>;
  /** Each operation that started in one of `ranges`, once. With `earlier`, also those that may have a later event there. */
  within(filter: DimensionFilter, ranges: Range[], earlier: boolean): AsyncIterable<Rows>;
  /** `buckets` are ranges of bucket numbers. A cell whose parts have more than `largest` bytes comes with no sheets. */
  rollups(
    width: number,
    stringId: number,
    buckets: Range[],
    parts: readonly AggregatePart[],
    largest?: number,
  ): Promise<Rollup[]>;
  /** With every part. */
  wholeRollups(width: number, bucket: number, stringIds: number[]): Promise<Rollup[]>;
  /** Which cells exist, as pairs of bucket and term. */
  rollupsIn(width: number, buckets: number[]): Promise<[number, number][]>;
  /** Added up for each service, over the minutes that overlap `range`. */
  arrivals(range: Range): Promise<Omit<ArrivalCount, "minute">[]>;
  partitionMessages(partition: number, after: number, limit: number): Promise<PartitionMessage[]>;
  /** By hash. */
  kept(after: number, limit: number): Promise<Kept[]>;
  keptAmong(hashes: number[]): Promise<Map<number, Kept>>;
  /** For each minute in which kept operations started, about how many bytes of the ledger they take. */
  keptBytes(): Promise<{ minute: number; bytes: number }[]>;
  /** About `limit` rows below this one, the highest first, with none left out that a trace or an operation has. */
  rowsBelow(row: number, limit: number): Promise<number[]>;
  /** Those of these rows that a trace or an operation has. */
  rowsInUse(rows: number[]): Promise<Set<number>>;
}

export interface PartitionWriter extends PartitionReader {
  putProgress(progress: Progress): Promise<void>;
  putKeyRun(run: number, keys: Buffer): Promise<void>;
  dropKeyRuns(): Promise<void>;
  putKeyEpoch(epoch: number, filter: Buffer, pages: KeyPage[]): Promise<void>;
  putTraces(traces: Rows): Promise<void>;
  putOperations(operations: Rows, revisions: Revision[]): Promise<void>;
  /** The rows that are `ended` are watched no more, unless they are in `watches` too. */
  putWatches(ended: number[], watches: DeadlineWatch[]): Promise<void>;
  /** Each has a sheet for every part. */
  putRollups(rollups: Rollup[]): Promise<void>;
  countArrivals(counts: ArrivalCount[]): Promise<void>;
  putPartitionMessages(partitionMessages: PartitionMessage[]): Promise<void>;
  dropPartitionMessages(partition: number, upTo: number): Promise<void>;
  putKept(kept: Kept[]): Promise<void>;
  dropKept(hashes: number[]): Promise<void>;

  /** Without `terms`, those of every term. */
  dropRollups(width: number, buckets: Range, stringIds?: number[]): Promise<void>;
  dropArrivals(range: Range): Promise<void>;
  putSpanFilter(filter: SpanFilter): Promise<void>;
  /** Those that end at one of these positions. */
  dropSpanFilters(positions: Range): Promise<void>;
  dropKeyEpoch(epoch: number, slots: Range): Promise<void>;
}
