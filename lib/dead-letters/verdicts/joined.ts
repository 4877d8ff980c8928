import type { Trace } from "../../ledger/assembly/link-messages";
import type { Operation } from "../../ledger/rules/operation";
import type { DescribedMessage, Sent } from "../../store/dead-letters/store";

/** A message that can be joined to an operation: a stored dead letter, or a message that is about to be stored. */
export type Joinable = DescribedMessage & { sent?: Sent | null; diedAfter?: Sent };

/** The operation that a dead letter belongs to, and the clue by which it was found. */
export interface Joined {
  operation: Operation;
  by: "operation id" | "traceparent" | "message id";
  /** The operation of a replay that got a new message id. Such a replay is a separate operation unless it is tagged. */
  replayed: Operation | undefined;
  /** The whole traces of both operations, including spans that belong to other operations or to none. */
  traces: Trace[];
  /** Retention has removed the operation's earlier spans. */
  isShortened: boolean;
}
