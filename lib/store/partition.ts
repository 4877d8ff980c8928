// How the rest of Goodput reads one partition of the ledger. `partition-transaction.ts` says how it is written, and
// `traces.ts` reads traces across partitions. Times are epoch microseconds.

import type { Dimension } from "../ledger/dimensions";
import type { BackgroundKind } from "../ledger/facts/outcomes";
import type { AggregatePart, Aggregates, UnseenHandling } from "../ledger/measures/aggregates";
import type { JournalPartition } from "./journal/journal";
import type { Range } from "./ranges";
import type { Kept } from "./sealing/kept";
import type { AccountedOperation, ArrivalCount, PartitionMessage } from "./stored";

export interface Partition {
  journal: JournalPartition;
  /** Returns a reader for single requests. Each request may see a later commit than the one before. */
  readLatest(): PartitionReader;
  /** Everything that `work` reads is from the same commit. */
  read<T>(work: (reader: PartitionReader) => Promise<T>): Promise<T>;
}

export interface PartitionReader {
  progress(): Promise<Progress>;

  /** Finds counted operations by `operationHash` or `aliasHash`. Hashes can collide, so check each key. */
  findOperations(hashes: number[]): Promise<AccountedOperation[]>;
  /** Returns one page of operations, in order. */
  list(request: ListRequest): Promise<RankedOperation[]>;
  /**
   * Returns the range from the first start to the last start of the operations that started within `range`. With
   * `background`, it looks at the runs of background work instead.
   */
  extent(range: Range, background?: boolean): Promise<Range | undefined>;
  /** Finds the rows of the operations that started before `time`, and that may have an event at `time` or later. */
  findRowsActiveAt(time: number): Promise<number[]>;
  /** Whether an operation's deadline has passed, and the accountant has not counted the operation again since. */
  hasExpiredOperations(now: number): Promise<boolean>;

  /** Adds the totals that match `query` to the query's aggregates. */
  addTotals<P extends AggregatePart>(query: TotalsQuery<P>): Promise<void>;
  /** Returns each service's counts, added up over the minutes that overlap `range`. */
  arrivals(range: Range): Promise<Omit<ArrivalCount, "minute">[]>;

  /** Finds kept operations by `tiebreakHash`. */
  findKept(hashes: number[]): Promise<Map<number, Kept>>;
  /** Estimates, for each minute, how many bytes of the ledger the kept operations that started in the minute take. */
  measureKept(): Promise<{ minute: number; bytes: number }[]>;

  /** Reads the messages that this partition has sent to `recipient`, starting after the message with id `after`. */
  readMessages(recipient: number, after: number, limit: number): Promise<(PartitionMessage & { id: number })[]>;
}

/**
 * How far a partition's accountant has got. It is committed together with the work that it describes.
 * It is stored as JSON, so the names of its fields are part of the format.
 */
export interface Progress {
  /** How many commits there have been. */
  revision: number;
  /** The journal blocks up to this position are accounted for, except those up to `backfill`. */
  position: number;
  /** A rebuild works backwards, and has not yet reached the blocks up to this position. */
  backfill: number;
  /** The id of the last resolution that was applied. */
  resolution: number;
  /** For each partition, the id of the last message that was received from that partition. */
  heard: number[];
  /** For each partition, the id of the last message that was sent to that partition. */
  sent: number[];
  /** The last number that was given to a trace, an operation or a message. */
  row: number;
  /** The epochs of the id index run from `firstEpoch` to `epoch`, which is still being filled. */
  firstEpoch: number;
  epoch: number;
  spans: number;
  /** How many spans could not be counted. */
  setAside: number;
  /** How far the accountant has got with retention's order; see `sealing/state.ts`. */
  order: { id: number; cursor: number; done: boolean };
  /** True until the kept operations of the previous ledger have been restored in this ledger. */
  restoresKept: boolean;
  /** The id of the `archive` order, if any, whose remaining operations this ledger inherited as kept operations. */
  keepsOrder?: number;
  /** How many of the partition's spans retention has removed. */
  swept: number;
}

/** The string id that each filtered dimension must have. */
export type DimensionFilter = Partial<Record<Dimension, number>>;

/** Every sort but `oldest` puts the greatest value first. */
export const SORTS = ["started", "oldest", "attempts", "cost", "work", "waste"] as const;
export type Sort = (typeof SORTS)[number];

/** A place in a list. The hash breaks ties in a way that does not depend on the order of arrival. */
export type Rank = [value: number, startedAt: number, hash: number];

export interface RankedOperation extends AccountedOperation {
  rank: Rank;
}

export interface ListRequest {
  range: Range;
  /** Also lists the operations that started before the range, and have an event in the range or after it. */
  active: boolean;
  filter: DimensionFilter;
  /** Lists the runs of background work of this kind, in place of the operations that are demand. */
  background?: BackgroundKind | "all";
  outcome: number | undefined;
  /** The bits of the signs that every listed operation must have. */
  signs: number;
  minAttempts: number | undefined;
  sort: Sort;
  /** The list starts after this rank. */
  beyond: Rank | undefined;
  limit: number;
}

export interface TotalsQuery<P extends AggregatePart> {
  filter: DimensionFilter;
  /**
   * Counts only the attempts in this layer. Totals are not stored by layer, so this reads every account. Asking for
   * the parts that are keyed by layer is much quicker.
   */
  layer?: number;
  range: Range;
  parts: readonly P[];
  /** Which totals must be complete. The others may be added in part, because one rollup holds both. */
  covers: "demand" | "background" | "both";
  /** The default is to keep the operations that a sampler dropped apart. */
  unseen?: UnseenHandling;
  /** For a series, the length of a step. `aggregatesAt` must return the same aggregates throughout each step. */
  stepMs?: number;
  /** Also adds the sealed totals. They are stored for one filtered dimension at a time, and not by layer. */
  includesSealed: boolean;
  /** Returns the aggregates to which the events at `time` are added. */
  aggregatesAt(time: number): Aggregates<P>;
}
