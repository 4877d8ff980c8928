// Retention usually removes a few seconds' worth of spans at a time. Far more comes due at once after a jump of the
// clock, a shorter setting or a restored backup. That may be a mistake, so the removal is held back and the operator is
// told.
import { randomUUID } from "node:crypto";
import { formatBytes, plural } from "../format";
import { toMillis } from "../queries/core/selection";
import { readLatestAcrossPartitions } from "../store/journal/partitions";
import { RecordKind } from "../store/records";
import { HOLD_MS, type Hold, type RetentionLimits, type Sealing } from "../store/sealing/state";
import type { Store } from "../store/store";
import { findSpareDeadLetters } from "./dead-letters";
import { findOldestArrival, YOUNGEST_MS } from "./due-blocks";
import { findDaysSealedBefore } from "./minutes";

/** It is unusual to remove more than this share of the retention period, or of the stored bytes, at once. */
const USUAL_SHARE = 0.1;
const USUAL_STEP_MS = { least: 600_000, most: 86_400_000 };

/** An operator's permission to end one hold now. */
export const GO_AHEAD = new RecordKind<{ id: "latest"; hold: string; actor: string; note: string; at: number }>(
  "retentionGoAhead",
  ({ at }) => at,
);

/** The limits that are about to be applied to a store, and what is needed to judge them. */
export interface ProposedLimits {
  store: Store;
  state: Sealing;
  wanted: RetentionLimits;
  usedBytes: number;
  now: number;
}

const toUsualStepMs = (periodMs: number): number =>
  Math.min(USUAL_STEP_MS.most, Math.max(USUAL_STEP_MS.least, USUAL_SHARE * periodMs));

const usualStepMs = ({ wanted, now }: ProposedLimits): number =>
  toUsualStepMs(now - Math.max(wanted.spansBefore, wanted.totalsBefore));

/** Whether one of the two limits on dead letters has moved further than usual. Each is judged by its own period. */
const hasDeadLetterLimitJumped = (
  { wanted, now }: ProposedLimits,
  before: RetentionLimits,
  limit: "deadLettersBefore" | "originalsBefore",
): boolean => wanted[limit] - before[limit] > toUsualStepMs(now - wanted[limit]);

const formatUtc = (time: number): string => `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;

/** If a store has no limits on record, this assumes limits that would have left the store as it is. */
async function findPreviousLimits(proposal: ProposedLimits): Promise<RetentionLimits> {
  const { state, wanted, usedBytes, now } = proposal;
  if (state.applied) return state.applied;
  const oldest = await findOldestArrival(proposal, now - YOUNGEST_MS);
  return {
    spansBefore: Math.min(wanted.spansBefore, Math.max(state.since, oldest ?? Infinity) - 1),
    totalsBefore: state.sealed.reduce((first, { at }) => Math.min(first, at), wanted.totalsBefore),
    deadLettersBefore: 0,
    originalsBefore: 0,
    bytes: Math.max(wanted.bytes, oldest === undefined ? 0 : usedBytes),
  };
}

async function describeDeadLetterRemoval(proposal: ProposedLimits, before: RetentionLimits): Promise<string[]> {
  const { store, wanted } = proposal;
  const { deadLettersBefore: closed, originalsBefore: withOriginal } = wanted;
  const removals: string[] = [];
  const [oldest] = hasDeadLetterLimitJumped(proposal, before, "deadLettersBefore")
    ? await store.deadLetters.closedBefore({ closed, withOriginal }, 1)
    : [];
  if (oldest)
    removals.push(
      `the dead letters that were closed from ${formatUtc(oldest.closedAt as number)} to ${formatUtc(closed)}`,
    );
  if (
    hasDeadLetterLimitJumped(proposal, before, "originalsBefore") &&
    (await store.deadLetters.hasOriginalClosedBefore(withOriginal))
  )
    removals.push(
      `the originals of dead letters that were closed before ${formatUtc(withOriginal)}, which may be the only copies`,
    );
  return removals;
}

/**
 * Describes what would be removed, beyond the usual, if the wanted limits replaced `before`. Returns undefined for
 * nothing.
 */
async function describeUnusualRemoval(proposal: ProposedLimits, before: RetentionLimits): Promise<string | undefined> {
  const { store, state, wanted, usedBytes } = proposal;
  const step = usualStepMs(proposal);
  const removals: string[] = [];
  const spansJump = wanted.spansBefore - before.spansBefore > step && state.since <= wanted.spansBefore;
  const oldest = spansJump ? await findOldestArrival(proposal, wanted.spansBefore) : undefined;
  if (oldest !== undefined) {
    const newest = toMillis(await readLatestAcrossPartitions(store, (journal) => journal.lastReceived()));
    removals.push(
      newest > 0 && newest <= wanted.spansBefore
        ? `all the spans that senders have sent since ${formatUtc(oldest)}`
        : `the spans that arrived from ${formatUtc(oldest)} to ${formatUtc(wanted.spansBefore)}`,
    );
  }
  const daysBefore = (time: number): number => findDaysSealedBefore(state.sealed, time).length;
  const days =
    wanted.totalsBefore - before.totalsBefore > step
      ? daysBefore(wanted.totalsBefore) - daysBefore(before.totalsBefore)
      : 0;
  if (days > 0) removals.push(`the totals of ${plural(days, "day")}`);
  removals.push(...(await describeDeadLetterRemoval(proposal, before)));
  const shrinks = wanted.bytes < before.bytes && usedBytes - wanted.bytes > USUAL_SHARE * usedBytes;
  // A store that kept every dead letter until now may have been past its size for a long time.
  const mayLoseDeadLetters = shrinks || (before.deadLettersBefore === 0 && usedBytes > wanted.bytes);
  const spare = mayLoseDeadLetters ? await findSpareDeadLetters(store, wanted, proposal.now, 1) : [];
  if (shrinks || spare.length > 0)
    removals.push(
      `the oldest spans${spare.length > 0 ? " and closed dead letters" : ""} until the store has shrunk from ${formatBytes(usedBytes)} to ${formatBytes(wanted.bytes)}`,
    );
  return removals.length > 0 ? `Retention is about to remove ${removals.join(", and ")}.` : undefined;
}

/** Whether the wanted limits go well beyond the limits that a hold has been waiting to apply. */
function hasGrown(proposal: ProposedLimits, { limits }: Hold): boolean {
  const { wanted } = proposal;
  const moved = Math.max(wanted.spansBefore - limits.spansBefore, wanted.totalsBefore - limits.totalsBefore);
  return (
    moved > usualStepMs(proposal) ||
    wanted.bytes < limits.bytes ||
    hasDeadLetterLimitJumped(proposal, limits, "deadLettersBefore") ||
    hasDeadLetterLimitJumped(proposal, limits, "originalsBefore")
  );
}

/** Only a limit that would remove more has to wait. A larger size or a longer time applies at once. */
const mergeMostLenient = (a: RetentionLimits, b: RetentionLimits): RetentionLimits => ({
  spansBefore: Math.min(a.spansBefore, b.spansBefore),
  totalsBefore: Math.min(a.totalsBefore, b.totalsBefore),
  deadLettersBefore: Math.min(a.deadLettersBefore, b.deadLettersBefore),
  originalsBefore: Math.min(a.originalsBefore, b.originalsBefore),
  bytes: Math.max(a.bytes, b.bytes),
});

/**
 * Returns the limits to apply now, and the hold if the wanted limits must wait. `ranMs` is the running time since the
 * state was saved.
 */
export async function chooseLimits(
  proposal: ProposedLimits,
  ranMs: number,
): Promise<{ applied: RetentionLimits; hold: Hold | null; hasWaited: boolean }> {
  const { store, state, wanted } = proposal;
  const before = mergeMostLenient(await findPreviousLimits(proposal), wanted);
  const what = await describeUnusualRemoval(proposal, before);
  if (!what) return { applied: wanted, hold: null, hasWaited: false };
  if (!state.hold || hasGrown(proposal, state.hold))
    return { applied: before, hold: { id: randomUUID(), what, limits: wanted, waitedMs: 0 }, hasWaited: false };

  const hold = { ...state.hold, what, limits: wanted, waitedMs: state.hold.waitedMs + ranMs };
  const isOver = hold.waitedMs >= HOLD_MS || (await GO_AHEAD.get(store.records, "latest"))?.hold === hold.id;
  return isOver ? { applied: wanted, hold: null, hasWaited: true } : { applied: before, hold, hasWaited: false };
}
