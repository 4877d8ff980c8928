// The traces, operations and messages that a partition stores, as its callers see them.

import type { LinkMessage, Trace } from "../ledger/assembly/link-messages";
import type { OperationKey } from "../ledger/assembly/operation-key";
import type { Account } from "../ledger/measures/account";
import type { Resolution } from "../ledger/rules/operation-outcome";
import type { Range } from "./ranges";

export interface StoredTrace extends Trace {
  /** Identifies the trace within its partition. */
  row: number;
  /**
   * The position of the one journal block that holds all the spans of the trace, if the facts are not stored in the
   * ledger and must be read from that block again. It is 0 if the facts are stored.
   */
  factsBlock: number;
}

/** What is needed to account for an operation again. */
export interface OperationRecord {
  key: OperationKey;
  /** References to the traces that have a share in the operation; see `traceReference`. */
  traces: number[];
  resolution: Resolution | undefined;
  /**
   * Set if the operation has spans in a sealed period. The spans that start in `excluded` are in the sealed totals
   * already, and are not part of the operation's account.
   */
  sealed?: { excluded: Range[] };
}

export interface StoredOperation {
  /** Identifies the operation within its partition. */
  row: number;
  record: OperationRecord;
}

/** A stored operation that is counted. An operation whose spans are only context has no account. */
export interface AccountedOperation extends StoredOperation {
  account: Account;
  /** When the outcome will change if no new span arrives. */
  expiresAt: number | undefined;
}

/** The result of applying the counting rules to an operation. */
export interface CountedOperation {
  account: Account;
  expiresAt: number | undefined;
  /** The message ids and business keys by which the operation can be found. */
  aliases: Set<string> | undefined;
}

/** Tells the accountant of another partition about changes to that partition's operations and traces. */
export interface PartitionMessage {
  /** What is new about each operation. */
  changes: OperationRecord[];
  linkMessages: LinkMessage[];
}

/** What has arrived for large traces and operations, and has not been accounted for yet. */
export interface DeferredWork {
  /** What is new about each large operation. */
  changes: OperationRecord[];
  /** The rows that hold pieces of large traces; see `TraceTransaction.savePieces`. */
  pieces: number[];
}

/** Counts one service's spans that ended in one minute. A span is counted each time that it is sent. */
export interface ArrivalCount {
  /** Minutes since the epoch. */
  minute: number;
  service: string;
  received: number;
  resent: number;
  late: number;
}
