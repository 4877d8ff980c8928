import type { Progress } from "../partition";
import type { Range } from "../ranges";
import { clippedTo, withoutRanges } from "../ranges";
import { RecordKind } from "../records";
import type { Store } from "../store";

const DAY_MS = 86_400_000;
const LEAD_WHEN_PAST_SIZE_MS = 600_000;

/** A trace or an operation that has fewer spans than this, or is shorter, is never taken for one that will not end. */
export const ENDLESS = { spans: 100, micros: 900e6 };
/** Many such traces at once could fill a store, so fewer spans are enough for a trace while room is short. */
const ENDLESS_SPANS_WHEN_PAST_SIZE = 10;

/** Whole minutes of one UTC day, in epoch microseconds. `at` is when the last of them was sealed, in milliseconds. */
export interface Sealed extends Range {
  at: number;
}

/**
 * The keeper gives one order at a time, and waits until every partition has carried it out.
 * So spans go only once every operation that they belong to is in the totals for good.
 */
export type RetentionOrder = { id: number } & (
  | { kind: "archive" }
  | { kind: "sweep"; from: number[]; to: number[] }
  | Revisit
  | { kind: "forget"; days: number[] }
  | { kind: "markStrings" }
);

/** Says which kept operations may be kept no longer. Times are microseconds. */
export interface Revisit {
  kind: "revisit";
  /** Those that started before this take too much room. */
  keepFrom: number;
  /** Those of these days go with their totals. */
  expiring: number[];
  /** One with many spans that has lasted longer than this is taken to have no end. */
  longest: number;
}

/** What retention may remove. Times are epoch milliseconds. */
export interface RetentionLimits {
  /** Spans that arrived before this go. */
  spansBefore: number;
  /** Totals that were sealed before this go. */
  totalsBefore: number;
  bytes: number;
}

/** Counted in time that a server has run, which no clock can skip. */
export const HOLD_MS = 3_600_000;

/** A removal that is far larger than usual, and that waits. */
export interface Hold {
  id: string;
  /** What is about to go, as a sentence. */
  what: string;
  /** The limits that wait to be applied. */
  limits: RetentionLimits;
  /** How long a server has run since it began. */
  waitedMs: number;
}

/** Where retention has got to. Lists of numbers have a position for each lane. */
export interface Sealing {
  id: "state";
  /** When retention first ran, in milliseconds. Nothing is taken to have arrived before then. */
  since: number;
  /** Spans that start in these are no longer taken. */
  sealed: Sealed[];
  /** Those of them whose operations are yet to be archived, and the blocks that then go: by default, from `swept` on. */
  closing: { ranges: Range[]; from?: number[]; upTo: number[]; at: number } | null;
  order: RetentionOrder | null;
  swept: number[];
  revisitedAt: number;
  /** While a revisit is under way, the days whose totals go at its end. */
  expiring: number[] | null;
  /** Terms that nothing uses are searched for once totals have gone. Each search has a number. */
  stringCleanup: "no" | "due" | "marking";
  stringSearch: number;
  /** The limits that were last applied. They show when the next ones are far from usual. */
  applied: RetentionLimits | null;
  hold: Hold | null;
  /** The size limit, in bytes, if none is configured. It never follows the disk's free space down. */
  defaultSize: number | null;
  /** When the store was last past its size, in milliseconds. */
  pastSizeAt: number;
  /** Why no span is taken, if the store is past its size and nothing more can go. */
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
  stringCleanup: "no",
  stringSearch: 0,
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
  return state;
}

export const hasFinishedOrder = ({ order: own }: Progress, { order }: Sealing): boolean =>
  order === null || (own.id === order.id && own.done);

/** The periods whose operations a partition has moved into its sealed totals, but for those that it keeps. */
export function archivedPeriods({ sealed, closing, order }: Sealing, { order: own, keepsOrder }: Progress): Range[] {
  if (!closing || (order && keepsOrder === order.id)) return sealed;
  const reached = order?.kind !== "archive" || own.id !== order.id ? 0 : own.done ? Infinity : own.cursor;
  return withoutRanges(sealed, clippedTo(closing.ranges, { from: reached, to: Infinity }));
}

/** A hold, as users see it. */
export interface HeldRemoval {
  id: string;
  what: string;
  /** The running time after which it goes ahead by itself. */
  leftMs: number;
}

export const toHeldRemoval = ({ hold }: Sealing): HeldRemoval | null =>
  hold && { id: hold.id, what: hold.what, leftMs: Math.max(0, Math.round(HOLD_MS - hold.waitedMs)) };

/** How far ahead of the collector's clock a live span may be. A span cannot be removed until its time has come. */
export const allowedLeadMs = ({ pastSizeAt }: Sealing, now: number): number =>
  now - pastSizeAt < DAY_MS ? LEAD_WHEN_PAST_SIZE_MS : DAY_MS;

/** How many sealed spans a long trace may keep that no operation needs. */
export const endlessTraceSpans = ({ pastSizeAt }: Sealing, now: number): number =>
  now - pastSizeAt < DAY_MS ? ENDLESS_SPANS_WHEN_PAST_SIZE : ENDLESS.spans;
