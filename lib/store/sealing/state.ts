// The state of retention, which the scheduler writes and every other part reads. It is stored as JSON, so the names and
// values in `Sealing` and `RetentionOrder` are part of the format. In those names, a "term" is an interned string.

import { type Dimension, filtersManyValued } from "../../ledger/dimensions";
import type { Progress } from "../partition";
import { clipRanges, type Range, subtractRanges } from "../ranges";
import { RecordKind } from "../records";
import type { Store } from "../store";
import { HOUR, MINUTE } from "../time-units";

const DAY_MS = 86_400_000;
const LEAD_WHEN_PAST_SIZE_MS = 600_000;

/** A trace or an operation is treated as endless only if it has at least this many spans and lasts longer than this. */
export const ENDLESS = { spans: 100, micros: 900e6 };
/** Many endless traces at once could fill a store, so a trace needs only this many spans while room is short. */
const ENDLESS_SPANS_WHEN_PAST_SIZE = 10;

/** Whole minutes of one UTC day, in epoch microseconds. `at` is when the last of them was sealed, in milliseconds. */
export interface SealedPeriod extends Range {
  at: number;
}

/**
 * The scheduler gives one order at a time, and waits until every partition has carried the order out. So spans are
 * removed only once every operation that they belong to is permanently in the totals.
 */
export type RetentionOrder = { id: number } & (
  | { kind: "archive" }
  | { kind: "sweep"; from: number[]; to: number[] }
  | Revisit
  | { kind: "forget"; days: number[] }
  | { kind: "markTerms" }
);

/** Says which kept operations must be released. Times are microseconds. */
export interface Revisit {
  kind: "revisit";
  /** The operations that started before this time take too much room. */
  keepFrom: number;
  /** The totals of these days expire, and the operations of those days go with them. */
  expiring: number[];
  /** An operation with many spans that has lasted longer than this is treated as endless. */
  longest: number;
}

/** What retention may remove. Times are epoch milliseconds. */
export interface RetentionLimits {
  /** Spans that arrived before this time are removed. */
  spansBefore: number;
  /** Totals that were sealed before this time are removed. */
  totalsBefore: number;
  /** Dead letters that were closed before this time are removed. It is 0 if none is ever removed. */
  deadLettersBefore: number;
  /** A dead letter whose original is stored is removed only if it was closed before this time too. */
  originalsBefore: number;
  bytes: number;
}

/** How long a hold lasts. It is counted in the running time of a server, which a change of the clock cannot skip. */
export const HOLD_MS = 3_600_000;

/** A removal that is far larger than usual, and that is therefore delayed. */
export interface Hold {
  id: string;
  /** A sentence that says what is about to be removed. */
  what: string;
  /** The limits that wait to be applied. */
  limits: RetentionLimits;
  /** How long a server has run since the hold began. */
  waitedMs: number;
}

/** How far retention has got. `swept`, `from` and `upTo` hold one journal position for each partition. */
export interface Sealing {
  id: "state";
  /** When retention first ran, in milliseconds. An earlier block is treated as if it had arrived at this time. */
  since: number;
  /** A span that starts in one of these periods is no longer accepted. */
  sealed: SealedPeriod[];
  /**
   * The sealed periods whose operations have not been archived yet, and the blocks that will then be swept. Without
   * `from`, the sweep starts at `swept`.
   */
  closing: { ranges: Range[]; from?: number[]; upTo: number[]; at: number } | null;
  order: RetentionOrder | null;
  swept: number[];
  revisitedAt: number;
  /** While a revisit is under way, these are the days whose totals will be removed at its end. */
  expiring: number[] | null;
  /** After totals have been removed, retention searches for unused strings. */
  termsDue: "no" | "due" | "marking";
  /** The number of the latest search for unused strings. */
  termSearch: number;
  /** The limits that were last applied. They show whether the next limits are far from usual. */
  applied: RetentionLimits | null;
  hold: Hold | null;
  /** The size limit, in bytes, if none is configured. It does not shrink when the disk's free space shrinks. */
  defaultSize: number | null;
  /** When the store was last past its size, in milliseconds. */
  pastSizeAt: number;
  /** The reason that spans are refused, if the store is past its size and nothing more can be removed. */
  full: string | null;
}

export const SEALING = new RecordKind<Sealing>("sealing", () => 0);

const UNSEALED: Sealing = {
  id: "state",
  since: 0,
  sealed: [],
  closing: null,
  order: null,
  swept: [],
  revisitedAt: 0,
  expiring: null,
  termsDue: "no",
  termSearch: 0,
  applied: null,
  hold: null,
  defaultSize: null,
  pastSizeAt: 0,
  full: null,
};

export async function readSealing({ records }: Pick<Store, "records">): Promise<Sealing> {
  const state = { ...UNSEALED, ...(await SEALING.get(records, "state")) };
  // Formats 5 to 7 gave this order no limits.
  if (state.order?.kind === "revisit" && !state.order.expiring)
    state.order = { ...state.order, keepFrom: 0, expiring: [], longest: Number.MAX_SAFE_INTEGER };
  // Before format 10, no dead letter was ever removed.
  for (const limits of [state.applied, state.hold?.limits])
    if (limits && limits.deadLettersBefore === undefined)
      Object.assign(limits, { deadLettersBefore: 0, originalsBefore: 0 });
  return state;
}

export const hasFinishedOrder = ({ order: own }: Progress, { order }: Sealing): boolean =>
  order === null || (own.id === order.id && own.done);

/**
 * Returns the periods whose operations a partition has moved into its sealed totals, apart from the kept operations.
 */
export function findArchivedPeriods(
  { sealed, closing, order }: Sealing,
  { order: own, keepsOrder }: Progress,
): Range[] {
  if (!closing || (order && keepsOrder === order.id)) return sealed;
  const reached = order?.kind !== "archive" || own.id !== order.id ? 0 : own.done ? Infinity : own.cursor;
  return subtractRanges(sealed, clipRanges(closing.ranges, { from: reached, to: Infinity }));
}

/**
 * Returns the width, in seconds, of the finest sealed totals for a filter. A dimension with many values has totals only
 * by the hour.
 */
export const finestSealedWidth = (filter: Partial<Record<Dimension, unknown>>): number =>
  filtersManyValued(filter) ? HOUR : MINUTE;

/** A hold, as users see it. */
export interface HeldRemoval {
  id: string;
  what: string;
  /** The running time after which the removal goes ahead by itself. */
  leftMs: number;
}

export const toHeldRemoval = ({ hold }: Sealing): HeldRemoval | null =>
  hold && { id: hold.id, what: hold.what, leftMs: Math.max(0, Math.round(HOLD_MS - hold.waitedMs)) };

/**
 * How far ahead of the collector's clock a live span may be. The limit exists because a span cannot be removed until
 * its time has come.
 */
export const allowedLeadMs = ({ pastSizeAt }: Sealing, now: number): number =>
  now - pastSizeAt < DAY_MS ? LEAD_WHEN_PAST_SIZE_MS : DAY_MS;

/** A long trace may hold fewer than this many sealed spans that no operation needs. */
export const endlessTraceSpans = ({ pastSizeAt }: Sealing, now: number): number =>
  now - pastSizeAt < DAY_MS ? ENDLESS_SPANS_WHEN_PAST_SIZE : ENDLESS.spans;
