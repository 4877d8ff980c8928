// A fact is the little that counting needs of one span: its ids and times, a shape that it shares with similar spans,
// and its own tags.

import { sortInPlace } from "../small-collections";
import type { Shape } from "./shape";
import { spanIndex } from "./span-index";

/** A link from a consumer's span to the span that produced its message. */
export interface SpanLink {
  /** Both ids are empty if the link only names a message. */
  traceId: string;
  /** The id is packed: see `unpackId`. */
  spanId: string;
  messageId: string | undefined;
}

/** The values that differ from one span to the next. Times and durations are microseconds. */
export interface Tags {
  operationId: string | undefined;
  scope: string | undefined;
  tenant: string | undefined;
  fingerprint: string | undefined;
  step: string | undefined;
  messageId: string | undefined;
  idempotencyKey: string | undefined;
  deadline: number | undefined;
  number: number | undefined;
  /** The cost is in billionths of the user's unit, so that sums are exact in any order. */
  cost: number | undefined;
  timeout: number | undefined;
  queued: number | undefined;
  bulkheadActive: number | undefined;
  bulkheadLimit: number | undefined;
  queueDepth: number | undefined;
  queueLimit: number | undefined;
  /** Links are read only for consumers. */
  links: SpanLink[] | undefined;
  businessKeys: string[] | undefined;
}

export const COST_SCALE = 1e9;

export const emptyTags = (): Tags => ({
  operationId: undefined,
  scope: undefined,
  tenant: undefined,
  fingerprint: undefined,
  step: undefined,
  messageId: undefined,
  idempotencyKey: undefined,
  deadline: undefined,
  number: undefined,
  cost: undefined,
  timeout: undefined,
  queued: undefined,
  bulkheadActive: undefined,
  bulkheadLimit: undefined,
  queueDepth: undefined,
  queueLimit: undefined,
  links: undefined,
  businessKeys: undefined,
});

/** Every span that has no tags shares this object. */
export const NO_TAGS: Readonly<Tags> = emptyTags();

/** What accounting needs of one span. Times are epoch microseconds. */
export interface Fact {
  traceId: string;
  /** Both span ids are packed: see `unpackId`. `parentId` is empty for a root. */
  spanId: string;
  parentId: string;
  start: number;
  end: number;
  shape: Shape;
  /** A hash of the span name, method, URL without its host, statement, destination and consumer group. */
  request: number;
  tags: Readonly<Tags>;
  /** The journal block that holds the whole span. */
  block: number;
}

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** Compares two spans in the order that the whole ledger uses. The result is negative when `a` is earlier. */
export const earlier = (a: Fact, b: Fact): number =>
  a.start - b.start ||
  a.end - b.end ||
  compareText(a.traceId, b.traceId) ||
  compareText(a.spanId, b.spanId) ||
  compareText(a.shape.kind, b.shape.kind);

/** A span is marked if it says that it is an attempt, with `attempt.number`, `attempt.kind` or `attempt.outcome`. */
export const isMarked = ({ shape, tags }: Fact): boolean =>
  tags.number !== undefined || shape.attemptKind !== null || shape.attemptOutcome !== null;

/** Of two copies of a span, the copy that ends later counts. Their content breaks a tie. */
function supersedes(copy: Fact, held: Fact): boolean {
  if (copy.end !== held.end) return copy.end > held.end;
  // Content is compared after decoding, so that the format in which a copy arrived cannot decide the winner.
  const order =
    copy.start - held.start ||
    copy.request - held.request ||
    compareText(copy.parentId, held.parentId) ||
    compareText(copy.shape.text, held.shape.text) ||
    (copy.tags === held.tags ? 0 : compareText(JSON.stringify(copy.tags), JSON.stringify(held.tags)));
  return order > 0;
}

/**
 * Adds facts to those held for one trace. The result has each span once, earliest first. Returns undefined if the added
 * facts change nothing.
 */
export function mergeFacts(
  held: readonly Fact[],
  added: readonly Fact[],
  onCopy?: (fact: Fact) => void,
): Fact[] | undefined {
  const merged = held.length > 0 ? held.concat(added) : added.slice();
  spanIndex.reset(merged.length);
  let count = 0;
  let changed = false;
  for (let at = 0; at < merged.length; at++) {
    const fact = merged[at] as Fact;
    const place = spanIndex.find(merged, fact.spanId, fact.shape.kind);
    if (place < 0) {
      spanIndex.put(count);
      merged[count++] = fact;
    } else {
      onCopy?.(fact);
      if (!supersedes(fact, merged[place] as Fact)) continue;
      merged[place] = fact;
    }
    changed ||= at >= held.length;
  }
  if (count < merged.length) merged.length = count;
  return changed ? sortInPlace(merged, earlier) : undefined;
}
