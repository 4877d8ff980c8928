// Spans go in three steps: their minutes are sealed, their operations are archived, and their blocks are swept.
// From time to time a revisit adds four more: it lets go of kept operations, goes over the blocks that were left,
// forgets expired totals, and then deletes the terms that nothing uses.
import { DAY } from "../store/rollups/sealed-totals";
import { SECOND } from "../store/rollups/sum-range";
import type { RetentionOrder, Sealing } from "../store/sealing/state";
import { closeAgain, closeNext, type RetentionContext } from "./closing";
import { measureHistoryMs, YOUNGEST_MS } from "./due-blocks";
import { dropExpiredRecords } from "./expired-records";
import { expiredDays } from "./minutes";

/** Every collector has heard of a sealed period by then. */
export const NOTICE_MS = 2000;
const REVISIT_MS = { usual: 6 * 3_600_000, pastSize: YOUNGEST_MS, full: 10_000 };
/** A store that is past its size has this many revisits in the time that its spans last. */
const REVISITS_PER_HISTORY = 8;

type Unnumbered<T> = T extends unknown ? Omit<T, "id"> : never;

const ordered = (state: Sealing, order: Unnumbered<RetentionOrder>): Sealing => ({
  ...state,
  order: { ...order, id: (state.order?.id ?? 0) + 1 },
});

/** What only a revisit can remove takes its room from newer spans, so a store that holds less history revisits sooner. */
async function isRevisitDue(situation: RetentionContext): Promise<boolean> {
  const { state, excess, now } = situation;
  const waited = Math.abs(now - state.revisitedAt);
  if (waited >= REVISIT_MS.usual) return true;
  if (excess <= 0 || waited < (state.full ? REVISIT_MS.full : REVISIT_MS.pastSize)) return false;
  return waited >= (await measureHistoryMs(situation)) / REVISITS_PER_HISTORY;
}

function revisit({ state, limits, now }: RetentionContext, keepFrom: number): Sealing {
  const expiring = expiredDays(state.sealed, limits.totalsBefore, now);
  const longest = Math.max(DAY * SECOND, (now - limits.spansBefore) * 1000);
  return ordered({ ...state, revisitedAt: now, expiring }, { kind: "revisit", keepFrom, expiring, longest });
}

async function forget({ store, state, limits, now }: RetentionContext, expiring: number[]): Promise<Sealing> {
  const days = expiredDays(state.sealed, limits.totalsBefore, now).filter((day) => expiring.includes(day));
  await dropExpiredRecords(store, limits.totalsBefore - (now - limits.spansBefore));
  const sealed = state.sealed.filter(({ from }) => !days.includes(Math.floor(from / (DAY * SECOND))));
  const cleanup = days.length > 0 ? "due" : state.stringCleanup;
  // The wait for the next revisit begins at the end of this one, so a slow one leaves time to remove other spans.
  return ordered(
    { ...state, sealed, expiring: null, stringCleanup: cleanup, revisitedAt: now },
    { kind: "forget", days },
  );
}

/**
 * The state after the next step, or undefined if there is nothing to do yet. Call it only once every partition has
 * carried out the last order. `keepFrom` is above 0 if kept operations take too much room.
 */
export async function nextStep(situation: RetentionContext, keepFrom: number): Promise<Sealing | undefined> {
  const { store, state, now } = situation;
  const { closing, order, expiring } = state;
  if (closing && (order?.kind === "archive" || closing.ranges.length === 0)) {
    const from = closing.upTo.map((_, index) => (closing.from ?? state.swept)[index] ?? 0);
    return ordered({ ...state, closing: null, swept: closing.upTo }, { kind: "sweep", from, to: closing.upTo });
  }
  // The clock may have moved either way since a time was noted.
  if (closing) return Math.abs(now - closing.at) >= NOTICE_MS ? ordered(state, { kind: "archive" }) : undefined;
  if (order?.kind === "revisit") return closeAgain(situation);
  if (expiring) return forget(situation, expiring);
  if (state.stringCleanup === "due")
    return ordered(
      { ...state, stringCleanup: "marking", stringSearch: state.stringSearch + 1 },
      { kind: "markStrings" },
    );
  if (state.stringCleanup === "marking") {
    await store.strings.dropUnmarked(state.stringSearch);
    await store.disk?.wipeDeleted();
    return { ...state, stringCleanup: "no" };
  }
  // A hold must not keep the store from staying within the size that it had before.
  if (state.hold && situation.excess <= 0) return closeNext(situation);
  return order && (keepFrom > 0 || (await isRevisitDue(situation)))
    ? revisit(situation, keepFrom)
    : closeNext(situation);
}
