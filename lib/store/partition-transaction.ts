// How an accountant changes its partition of the ledger. `LedgerWriter` opens these transactions.
// Every read sees what the transaction has written. Times are epoch microseconds.

import type { Trace } from "../ledger/assembly/link-messages";
import type { Account } from "../ledger/measures/account";
import type { Block } from "./journal/journal";
import type { Progress } from "./partition";
import type { Range } from "./ranges";
import type { Kept } from "./sealing/kept";
import type {
  AccountedOperation,
  ArrivalCount,
  CountedOperation,
  DeferredWork,
  OperationRecord,
  PartitionMessage,
  StoredOperation,
  StoredTrace,
} from "./stored";

export interface PartitionTransaction {
  /** Change this object in place. It is saved with every commit. */
  readonly progress: Progress;
  readonly blocks: BlockTransaction;
  readonly traces: TraceTransaction;
  readonly operations: OperationTransaction;
  readonly kept: KeptTransaction;
  readonly totals: TotalsTransaction;
  readonly messages: MessageTransaction;

  /** Drops the oldest part of the index of ids, if most of what that part points at has gone. Returns whether it did. */
  compactIdIndex(): Promise<boolean>;
  /**
   * Marks the strings that the sealed totals and the next traces and operations refer to. Start with a cursor of 0.
   * Returns the next cursor, or undefined at the end.
   */
  markUsedStrings(cursor: number, limit: number): Promise<number | undefined>;

  /** Saves the progress, and waits for the previous `commitAndContinue`. Follow it with that method or with `finish`. */
  prepareCommit(): Promise<void>;
  /** Starts to commit what has been written so far, and returns at once. Only a writer thread provides this. */
  readonly commitAndContinue: ((now: number) => void) | undefined;
  /** Call this last. Returns the time by which the totals need another transaction, even if no span arrives. */
  finish(now: number): Promise<number>;
}

/** Takes blocks from the partition's journal, and keeps the means to find a span in them by its id. */
export interface BlockTransaction {
  /** Returns about `workUnits` of blocks that have not been accounted for, and moves the progress past them. */
  takeNext(workUnits: number): Promise<Block[]>;
  /** Call this for every span of the blocks that `takeNext` last returned. The id is packed. */
  indexSpan(spanId: string): void;
  /** Call this once retention has swept the blocks at these positions. */
  dropSpanIndex(positions: Range): Promise<void>;
}

export interface TraceTransaction {
  /** Finds this partition's traces by `traceHash`, and returns them by id. `isWanted` rules out hash collisions. */
  find(hashes: number[], isWanted: (traceId: string) => boolean): Promise<Map<string, StoredTrace>>;
  /** Loads traces of any partition by reference. Facts that had to be read from the journal are stored for next time. */
  load(references: Iterable<number>): Promise<Map<number, StoredTrace>>;
  /** Prepares for many calls of `load`, so that each journal block is read only once. */
  preload(references: number[]): Promise<void>;
  /** Returns the row for a new trace with this `traceHash`. The trace can be found once it has been saved. */
  create(hash: number): number;
  save(traces: StoredTrace[]): Promise<void>;
  remove(rows: number[]): Promise<void>;
  /** Stores new parts of large traces aside, where `find` does not see them. Returns the row of each piece. */
  savePieces(pieces: Trace[]): Promise<number[]>;
  /** Removes these pieces, and returns them in the order in which they were saved. */
  takePieces(rows: number[]): Promise<Trace[]>;
}

/** Saving or removing an operation also moves the totals and updates the lists. */
export interface OperationTransaction {
  /** Finds operations by `operationHash`, counted or not. Hashes can collide, so check each key. */
  find(hashes: number[]): Promise<StoredOperation[]>;
  /** Returns the operations in these rows that are counted. */
  readCounted(rows: number[]): Promise<AccountedOperation[]>;
  /** Returns the counted operations whose deadline passed before `now`. */
  listExpired(now: number, limit: number): Promise<StoredOperation[]>;
  /** Returns the operations that are not counted, from the rows above `after`. `last` is the highest of their rows. */
  listUncounted(after: number, limit: number): Promise<{ operations: StoredOperation[]; last: number | undefined }>;
  /** Returns at least the first `limit` operations that started within `range`, oldest first. */
  listOldest(range: Range, limit: number): Promise<{ row: number; startedAt: number }[]>;
  /**
   * Adds an operation to the next `saveStaged`, and returns the operation's row. `row` is 0 for a new operation, and
   * `hash` is its `operationHash`. If the operation cannot be encoded, this throws and stages nothing.
   */
  stage(row: number, hash: number, record: OperationRecord, counted: CountedOperation | undefined): number;
  stageRemoval(row: number): void;
  /** Once an operation has been staged, this must be the next asynchronous call on the transaction. */
  saveStaged(): Promise<void>;
  remove(rows: number[]): Promise<void>;
}

/** The list of operations that retention keeps in sealed periods. Each is identified by its `tiebreakHash`. */
export interface KeptTransaction {
  /** Returns the entries whose hash is above `after`, in order of hash. */
  list(after: number, limit: number): Promise<Kept[]>;
  find(hashes: number[]): Promise<Map<number, Kept>>;
  save(kept: Kept[]): Promise<void>;
  remove(hashes: number[]): Promise<void>;
}

export interface TotalsTransaction {
  /** Adds these accounts to the sealed totals. The caller must remove the same spans from the live operations. */
  seal(accounts: Account[]): Promise<void>;
  /** Call this before removing most of the operations in `range`. It makes that quicker, and changes no answer. */
  prepareRemoval(range: Range): Promise<void>;
  /** Drops the sealed totals and the arrival counts of one day, which is given in days since the epoch. */
  forgetDay(day: number): Promise<void>;
  countArrivals(counts: ArrivalCount[]): Promise<void>;
}

/** Messages to other partitions. Deferred work is stored as messages from the partition to itself. */
export interface MessageTransaction {
  /** Stores one message for each recipient. The map is keyed by partition. */
  send(messages: Map<number, PartitionMessage>): Promise<void>;
  /** Drops the messages to `recipient` up to and including the id `upTo`. */
  discard(recipient: number, upTo: number): Promise<void>;
  /** Stores deferred work, so that it survives a crash and counts as backlog. Returns the id of its message. */
  saveDeferred(work: DeferredWork): Promise<number>;
  /** Returns all the deferred work that has not been discarded. */
  loadDeferred(): Promise<DeferredWork>;
  /** Drops the deferred work of the messages before the id `firstNeeded`, which may be Infinity. */
  discardDeferred(firstNeeded: number): Promise<void>;
}
