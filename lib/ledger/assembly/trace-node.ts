import type { Fact } from "../facts/fact";

export interface TraceNode {
  fact: Fact;
  parent: TraceNode | undefined;
  /** The span's earliest child. */
  child: TraceNode | undefined;
  /** The span's next sibling. */
  next: TraceNode | undefined;
  /** True if the span names a parent that has not been received. */
  orphan: boolean;
  /** True if the span inherited its context by mistake. It has no parent, and begins an operation of its own. */
  detached: boolean;
  /** The span's position in the walk. */
  first: number;
  /** The position of its last descendant, or its own position if it has no children. */
  last: number;
  /** The nearest deadline on the span or above it, not looking past a CONSUMER. */
  deadline: number | undefined;
}
