import type { Desk } from "../dead-letters/desk";
import { formatBytes } from "../format";
import { millis, rangeOf } from "../queries/selection";
import { DAY } from "../store/archive";

import { SECOND } from "../store/cover";
import { hasObeyed, type Order, SEALING, type Sealing, sealingOf } from "../store/sealing";
import { daysSealedBefore, MINUTE_MICROS, minutesOf, sealedWith } from "./minutes";
import { PAUSES } from "./pause";
import { PINS } from "./pins";
import { sizeOf } from "./storage";

/** However short of room it is, this much of the present stays. */
const YOUNGEST_MS = 300_000;
/** Every collector has heard of a sealed period by then. */
export const NOTICE_MS = 2000;
const REVISIT_MS = 6 * 3_600_000;
const MOST_WEIGHT = 1_000_000;
/** More than most spans take, so that making room does not overshoot. */
const BYTES_PER_WEIGHT = 250;
/** Past its size by this much, it stops taking spans. */
const FULL = { times: 1.25, bytes: 32e6 };

type Unnumbered<T> = T extends unknown ? Omit<T, "id"> : never;

const ordered = (state: Sealing, order: Unnumbered<Order>): Sealing => ({
  ...state,
  order: { ...order, id: (state.order?.id ?? 0) + 1 },
});

/** Blocks go in the order of their arrival, so neither an old file nor a wrong clock decides what is old. */
async function closed(
  { store, config: { retention } }: Desk,
  state: Sealing,
  excess: number,
  now: number,
): Promise<Sealing | undefined> {
  const weight = Math.ceil(
    Math.min(MOST_WEIGHT, excess > 0 ? excess / BYTES_PER_WEIGHT : Infinity) / store.partitions.length,
  );
  const minutes = new Set<number>();
  const upTo: number[] = [];
  for (const [index, { lane }] of store.partitions.entries()) {
    upTo[index] = state.swept[index] ?? 0;
    // Most looks find nothing due, and the first block says so.
    for (const wanted of [1, weight]) {
      const heads = await lane.heads(upTo[index], wanted);
      const due = heads.findIndex(({ receivedAt }) => {
        const at = millis(Math.abs(receivedAt));
        return excess > 0 ? at > now - YOUNGEST_MS : Math.max(at, state.since) > now - retention.spans;
      });
      for (const head of due < 0 ? heads : heads.slice(0, due)) {
        const latest = Math.max(
          now - retention.spans,
          Math.min(millis(Math.abs(head.receivedAt)) + YOUNGEST_MS, now - YOUNGEST_MS),
        );
        for (const minute of await minutesOf(lane, head).catch(() => []))
          if (
            millis((minute + 1) * MINUTE_MICROS) <= latest ||
            millis(minute * MINUTE_MICROS) > now + 2 * retention.totals
          )
            minutes.add(minute);
        upTo[index] = head.position;
      }
      if (due >= 0) break;
    }
  }
  if (upTo.every((position, index) => position === (state.swept[index] ?? 0))) return undefined;
  const { added, sealed } = sealedWith(state.sealed, minutes, (await PINS.list(store.records)).map(rangeOf), now);
  return { ...state, sealed, closing: { ranges: added, upTo, at: now } };
}

/** Undefined if there is nothing to do yet. */
async function next(desk: Desk, state: Sealing, excess: number, now: number): Promise<Sealing | undefined> {
  const { store, config } = desk;
  const { closing, order } = state;
  if (closing && (order?.kind === "archive" || closing.ranges.length === 0)) {
    const from = closing.upTo.map((_, index) => state.swept[index] ?? 0);
    return ordered({ ...state, closing: null, swept: closing.upTo }, { kind: "sweep", from, to: closing.upTo });
  }
  if (closing) return now - closing.at >= NOTICE_MS ? ordered(state, { kind: "archive" }) : undefined;
  if (order?.kind === "revisit") {
    const days = daysSealedBefore(state.sealed, now - config.retention.totals);
    await store.journal.dropRefusals((now - config.retention.totals - config.retention.spans) * 1000);
    const sealed = state.sealed.filter(({ from }) => !days.includes(Math.floor(from / (DAY * SECOND))));
    return ordered({ ...state, sealed, swept: [] }, { kind: "forget", days });
  }
  const sealing = await closed(desk, state, excess, now);
  if (sealing || !order || now - state.revisitedAt < (excess > 0 ? YOUNGEST_MS : REVISIT_MS)) return sealing;
  // What was kept may since have been resolved or unpinned.
  return ordered({ ...state, revisitedAt: now }, { kind: "revisit" });
}

/** Moves retention on by one step, and says whether it did. The accountants do the work. */
export async function planRetention(desk: Desk, now: number): Promise<boolean> {
  const { store } = desk;
  const before = await sealingOf(store);
  const { usedBytes, limitBytes } = await sizeOf(desk);
  const full =
    usedBytes > FULL.times * limitBytes + FULL.bytes
      ? (before.full ??
        `the store is well past its size of ${formatBytes(limitBytes)}, and what is left is recent, pinned or unresolved: raise retention.size, or unpin or resolve some`)
      : null;
  const state = { ...before, since: before.since || now, revisitedAt: before.revisitedAt || now, full };
  const all = await Promise.all(store.partitions.map((partition) => partition.glance().progress()));
  const free =
    all.every((progress) => hasObeyed(progress, state) && progress.backfill === 0) &&
    (await PAUSES.list(store.records, { from: now })).length === 0;
  // Asked last: an order that was obeyed only by a ledger that has just been replaced does not count.
  const moved = free && (await store.isCurrent()) ? await next(desk, state, usedBytes - limitBytes, now) : undefined;
  if (JSON.stringify(moved ?? state) !== JSON.stringify(before))
    await store.records.commit([SEALING.put(moved ?? state)]);
  return moved !== undefined;
}
