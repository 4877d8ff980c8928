import { readAccountingStatus } from "../../store/accounting-status";
import { type HeldRemoval, toHeldRemoval } from "../../store/sealing/state";
import type { Store } from "../../store/store";

export interface Health {
  status: "ok" | "failing";
  /** The reason why a write failed in the last few seconds, or why writes have stopped. */
  fault: string | null;
  /** The number of distinct spans received so far, including the spans that are only context. */
  spans: number;
  /** The number of spans that wait to be counted. At 0, every acknowledged span shows in every answer. */
  backlog: number;
  /** The part of the backlog that is old spans, which are being counted again because the rules changed. */
  rebuilding: number;
  /** Spans that are stored but not counted, because their trace or operation is past the size limit or could not be read. */
  setAside: number;
  /** A removal by retention that is far larger than usual. It waits for an hour, or until an operator approves it. */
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
