// Spans are removed in three steps: their minutes are sealed, their operations are archived, and their blocks are
// swept. From time to time a revisit adds four more steps. It releases kept operations, sweeps the blocks that were
// left, forgets expired totals, and then deletes the strings that nothing uses.

import type { RetentionOrder, Sealing } from "../store/sealing/state";
import { DAY, SECOND } from "../store/time-units";
import { closeKeptBlocks, closeNextBlocks, type RetentionContext } from "./closing";
import { measureHistoryMs, YOUNGEST_MS } from "./due-blocks";
import { dropExpiredRecords } from "./expired-records";
import { findExpiredDays } from "./minutes";

/** Every collector knows of a sealed period after this long. */
export const SEAL_DELAY_MS = 2000;
const REVISIT_MS = { usual: 6 * 3_600_000, pastSize: YOUNGEST_MS, full: 10_000 };
/** A store that is past its size has this many revisits in the time that its spans last. */
const REVISITS_PER_HISTORY = 8;

type Unnumbered<T> = T extends unknown ? Omit<T, "id"> : never;

const withOrder = (state: Sealing, order: Unnumbered<RetentionOrder>): Sealing => ({
  ...state,
  order: { ...order, id: (state.order?.id ?? 0) + 1 },
});

/** Data that only a revisit can remove takes room from newer spans. So a store with less history revisits sooner. */
async function isRevisitDue(context: RetentionContext): Promise<boolean> {
  const { state, excess, now } = context;
  const waited = Math.abs(now - state.revisitedAt);
  if (waited >= REVISIT_MS.usual) return true;
  if (excess <= 0 || waited < (state.full ? REVISIT_MS.full : REVISIT_MS.pastSize)) return false;
  return waited >= (await measureHistoryMs(context)) / REVISITS_PER_HISTORY;
}

function orderRevisit({ state, limits, now }: RetentionContext, keepFrom: number): Sealing {
  const expiring = findExpiredDays(state.sealed, limits.totalsBefore, now);
  const longest = Math.max(DAY * SECOND, (now - limits.spansBefore) * 1000);
  return withOrder({ ...state, revisitedAt: now, expiring }, { kind: "revisit", keepFrom, expiring, longest });
}

async function orderForget({ store, state, limits, now }: RetentionContext, expiring: number[]): Promise<Sealing> {
  const days = findExpiredDays(state.sealed, limits.totalsBefore, now).filter((day) => expiring.includes(day));
  await dropExpiredRecords(store, limits.totalsBefore - (now - limits.spansBefore));
  const sealed = state.sealed.filter(({ from }) => !days.includes(Math.floor(from / (DAY * SECOND))));
  const cleanup = days.length > 0 ? "due" : state.termsDue;
  // The wait for the next revisit begins at the end of this one, so a slow revisit leaves time to remove other spans.
  return withOrder({ ...state, sealed, expiring: null, termsDue: cleanup, revisitedAt: now }, { kind: "forget", days });
}

/**
 * Returns the state after the next step, or undefined if there is nothing to do yet. Call this only once every
 * partition has carried out the last order. `keepFrom` is above 0 if kept operations take too much room.
 */
export async function planNextStep(context: RetentionContext, keepFrom: number): Promise<Sealing | undefined> {
  const { store, state, now } = context;
  const { closing, order, expiring } = state;
  if (closing && (order?.kind === "archive" || closing.ranges.length === 0)) {
    const from = closing.upTo.map((_, index) => (closing.from ?? state.swept)[index] ?? 0);
    return withOrder({ ...state, closing: null, swept: closing.upTo }, { kind: "sweep", from, to: closing.upTo });
  }
  // The clock may have moved in either direction since the time was recorded.
  if (closing) return Math.abs(now - closing.at) >= SEAL_DELAY_MS ? withOrder(state, { kind: "archive" }) : undefined;
  if (order?.kind === "revisit") return closeKeptBlocks(context);
  if (expiring) return orderForget(context, expiring);
  if (state.termsDue === "due")
    return withOrder({ ...state, termsDue: "marking", termSearch: state.termSearch + 1 }, { kind: "markTerms" });
  if (state.termsDue === "marking") {
    await store.strings.dropUnmarked(state.termSearch);
    await store.disk?.wipeDeleted();
    return { ...state, termsDue: "no" };
  }
  // A hold must not prevent the store from staying within the size that it had before.
  if (state.hold && context.excess <= 0) return closeNextBlocks(context);
  return order && (keepFrom > 0 || (await isRevisitDue(context)))
    ? orderRevisit(context, keepFrom)
    : closeNextBlocks(context);
}
