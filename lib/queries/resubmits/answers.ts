// What the queries of this folder return. Client components import this file, so it must not import the store.
import type { OperationOutcome } from "../../ledger/facts/outcomes";
import type { OperationItem } from "../operations/list";

/** The outcomes that leave a user without a result. */
export const FAILURES: OperationOutcome[] = ["late", "expired", "uncertain", "rejected", "failed", "deadLettered"];

/** Why Goodput cannot tell whether a request was sent again. */
export type UnknownReason = "sharedAddress" | "unrecorded" | "polling" | "sampled" | "sealed" | "tooBusy";

/** What had become of the earlier request when its client sent it again. */
export type ResubmitEvidence = "failure" | "hangUp" | "stillRunning";

export interface ResubmitPair {
  earlier: OperationItem;
  resubmit: OperationItem;
  evidence: ResubmitEvidence;
}

export interface ResubmitEstimate {
  /** The operations that started in the window. Resubmits are among them. */
  demand: number;
  /** How many of those operations are likely resubmits. It is null if Goodput cannot tell. */
  estimate: number | null;
  /** The operations that were not useful or were slow, in the window and just before it. A user may repeat any of them. */
  candidates: number;
  /** If this is less than `candidates`, the estimate was scaled up from a sample. */
  examined: number;
  /** The share of the failed or slow requests for which Goodput cannot tell, and the most common reason. */
  unknown: { share: number; reason: UnknownReason } | null;
  examples: ResubmitPair[];
}

export interface OperationResubmits {
  /** The pair in which the operation is the resubmit. */
  resubmitOf: ResubmitPair | null;
  /** The pair in which the operation is the earlier request. */
  resubmittedAs: ResubmitPair | null;
  unknown: UnknownReason | null;
}
