import { readAccountingStatus } from "../../store/accounting-status";
import { type HeldRemoval, toHeldRemoval } from "../../store/sealing/state";
import type { Store } from "../../store/store";

export interface Health {
  status: "ok" | "failing";
  /** Why a write has failed in the last few seconds, or why none is being made. */
  fault: string | null;
  /** Distinct spans taken in so far, context included. */
  spans: number;
  /** 0 once all that was acknowledged shows in every answer. */
  backlog: number;
  /** The part of the backlog that is old spans, being counted again under changed rules. */
  rebuilding: number;
  /** Spans that are stored but not counted, because their trace or operation is past the size limit or could not be read. */
  setAside: number;
  /** A removal by retention that is far larger than usual, and that waits for an hour or for an operator. */
  heldRemoval: HeldRemoval | null;
  /** Grows whenever an answer may have changed. */
  revision: number;
}

export async function queryHealth(store: Store, now: number): Promise<Health> {
  const { spans, backlog, rebuilding, setAside, revision, sealing } = await readAccountingStatus(store, now * 1000);
  const fault = store.faults.current ?? sealing.full;
  const heldRemoval = toHeldRemoval(sealing);
  return {
    status: fault === null ? "ok" : "failing",
    fault,
    spans,
    backlog,
    rebuilding,
    setAside,
    heldRemoval,
    revision,
  };
}
