// Retention usually removes a few seconds' worth at a time. Far more comes due at once after a jump of the clock, a
// shorter setting or a restored backup. That may be a mistake, so it waits, and the operator is told.
import { randomUUID } from "node:crypto";
import { formatBytes, plural } from "../format";
import { millis } from "../queries/core/selection";
import { latestAcrossPartitions } from "../store/journal/partitions";
import { RecordKind } from "../store/records";
import { HOLD_MS, type Hold, type RetentionLimits, type Sealing } from "../store/sealing/state";
import type { Store } from "../store/store";
import { oldestArrivalBy, YOUNGEST_MS } from "./due-blocks";
import { daysSealedBefore } from "./minutes";

/** A share of the retention period or of the stored bytes. More than this at once is unusual. */
const USUAL_SHARE = 0.1;
const USUAL_STEP_MS = { least: 600_000, most: 86_400_000 };

/** An operator's leave for one hold to end now. */
export const GO_AHEAD = new RecordKind<{ id: "latest"; hold: string; actor: string; note: string; at: number }>(
  "retentionGoAhead",
  ({ at }) => at,
);

/** What is about to be applied to a store. */
export interface ProposedLimits {
  store: Store;
  state: Sealing;
  wanted: RetentionLimits;
  usedBytes: number;
  now: number;
}

function usualStepMs({ wanted, now }: ProposedLimits): number {
  const period = now - Math.max(wanted.spansBefore, wanted.totalsBefore);
  return Math.min(USUAL_STEP_MS.most, Math.max(USUAL_STEP_MS.least, USUAL_SHARE * period));
}

const dateOf = (time: number): string => `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;

/** A store that has no limits on record is taken to have had the widest that would have left it as it is. */
async function limitsSoFar(proposal: ProposedLimits): Promise<RetentionLimits> {
  const { state, wanted, usedBytes, now } = proposal;
  if (state.applied) return state.applied;
  const oldest = await oldestArrivalBy(proposal, now - YOUNGEST_MS);
  return {
    spansBefore: Math.min(wanted.spansBefore, Math.max(state.since, oldest ?? Infinity) - 1),
    totalsBefore: state.sealed.reduce((first, { at }) => Math.min(first, at), wanted.totalsBefore),
    bytes: Math.max(wanted.bytes, oldest === undefined ? 0 : usedBytes),
  };
}

/** What would go, beyond the usual, if the wanted limits replaced these. Undefined if nothing would. */
async function unusualRemoval(proposal: ProposedLimits, before: RetentionLimits): Promise<string | undefined> {
  const { store, state, wanted, usedBytes } = proposal;
  const step = usualStepMs(proposal);
  const going: string[] = [];
  const spansJump = wanted.spansBefore - before.spansBefore > step && state.since <= wanted.spansBefore;
  const oldest = spansJump ? await oldestArrivalBy(proposal, wanted.spansBefore) : undefined;
  if (oldest !== undefined) {
    const newest = millis(await latestAcrossPartitions(store, (journal) => journal.lastReceived()));
    going.push(
      newest > 0 && newest <= wanted.spansBefore
        ? `all the spans that senders have sent since ${dateOf(oldest)}`
        : `the spans that arrived from ${dateOf(oldest)} to ${dateOf(wanted.spansBefore)}`,
    );
  }
  const daysBefore = (time: number): number => daysSealedBefore(state.sealed, time).length;
  const days =
    wanted.totalsBefore - before.totalsBefore > step
      ? daysBefore(wanted.totalsBefore) - daysBefore(before.totalsBefore)
      : 0;
  if (days > 0) going.push(`the totals of ${plural(days, "day")}`);
  if (wanted.bytes < before.bytes && usedBytes - wanted.bytes > USUAL_SHARE * usedBytes)
    going.push(
      `the oldest spans until the store has shrunk from ${formatBytes(usedBytes)} to ${formatBytes(wanted.bytes)}`,
    );
  return going.length > 0 ? `Retention is about to remove ${going.join(", and ")}.` : undefined;
}

/** Whether the wanted limits go well beyond those that a hold has been waiting for. */
function hasGrown(proposal: ProposedLimits, { limits }: Hold): boolean {
  const { wanted } = proposal;
  const moved = Math.max(wanted.spansBefore - limits.spansBefore, wanted.totalsBefore - limits.totalsBefore);
  return moved > usualStepMs(proposal) || wanted.bytes < limits.bytes;
}

/** Only what would remove more has to wait. A larger size or a longer time applies at once. */
const widest = (a: RetentionLimits, b: RetentionLimits): RetentionLimits => ({
  spansBefore: Math.min(a.spansBefore, b.spansBefore),
  totalsBefore: Math.min(a.totalsBefore, b.totalsBefore),
  bytes: Math.max(a.bytes, b.bytes),
});

/** Gives the limits to apply now, and the hold if the wanted ones must wait. `ranMs` is the running time since `state`. */
export async function limitsToApply(
  proposal: ProposedLimits,
  ranMs: number,
): Promise<{ applied: RetentionLimits; hold: Hold | null; hasWaited: boolean }> {
  const { store, state, wanted } = proposal;
  const before = widest(await limitsSoFar(proposal), wanted);
  const what = await unusualRemoval(proposal, before);
  if (!what) return { applied: wanted, hold: null, hasWaited: false };
  if (!state.hold || hasGrown(proposal, state.hold))
    return { applied: before, hold: { id: randomUUID(), what, limits: wanted, waitedMs: 0 }, hasWaited: false };

  const hold = { ...state.hold, what, limits: wanted, waitedMs: state.hold.waitedMs + ranMs };
  const isOver = hold.waitedMs >= HOLD_MS || (await GO_AHEAD.get(store.records, "latest"))?.hold === hold.id;
  return isOver ? { applied: wanted, hold: null, hasWaited: true } : { applied: before, hold, hasWaited: false };
}
