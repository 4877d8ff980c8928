import type { Fact } from "../facts/fact";
import type { Effect } from "../facts/shape";

/**
 * One span of an operation, as the rules see it. It is called a side because an attempt can have several spans, such as
 * a calling side and a receiving side.
 */
export interface Side {
  fact: Fact;
  /** The nearest ancestor span in the same operation. */
  parent: Side | undefined;
  /** True if the span names a parent that has not been received. */
  orphan: boolean;
  messageId: string | undefined;
  /** Set by `applyDeadlines`. */
  deadline: number | undefined;
  /** True at or below a CONSUMER that is not an entry. Set by `applyDeadlines`. */
  secondary: boolean;
  /**
   * The side that stands for this span in the tree. That is the side itself, or the nearest side above it if this span
   * is looked through. It is undefined if the span is excluded.
   */
  standIn: Side | undefined;
  /** The side's children in the tree, earliest first. Spans that are looked through are left out. */
  beneath: Side[];
  /** The effect that this span states, or that a span which it stands in for states. */
  effect: Effect | null;
  /** True for a delivery if a span beneath it shows that it failed. */
  deliveryFailed: boolean;
  /** The error that a span beneath this side shows, although this side's own status shows none. */
  innerError: string | undefined;
  /** True for a send that got an HTTP 400, if the call around it shows that this was throttling. */
  throttled: boolean;
  /** For a call, how long it waited for its connection, in microseconds. It is -1 if no span shows that. */
  connectionWait: number;
  /** While the tree is built, the latest span beneath this side that got a connection which no call has used yet. */
  connecting: Fact | undefined;
  /** True if the span is overhead or the user ignores it. Neither it nor its calls are attempts. */
  excluded: boolean;
}
