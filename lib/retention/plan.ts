import { isDeepStrictEqual } from "node:util";
import { readRetention } from "../config/remembered";
import { formatBytes } from "../format";
import { type Hold, hasFinishedOrder, readSealing, SEALING, type Sealing } from "../store/sealing/state";
import type { Store } from "../store/store";
import type { RetentionContext } from "./closing";
import { measureHistoryMs, YOUNGEST_MS } from "./due-blocks";
import { limitsToApply } from "./hold";
import { keptFitFrom } from "./kept-share";
import { PAUSES } from "./pause";
import { nextStep } from "./steps";
import { measureSize } from "./storage";

/** Past its size by this much, the store stops taking spans. */
const FULL = { times: 1.25, bytes: 32e6 };
/** What changes at every look, such as the limits, is written down this often. */
const SAVING_MS = 60_000;
/** A longer gap between two looks was not spent running, as when a machine sleeps. */
const LONGEST_LOOK_MS = 60_000;
/** What is kept is measured again once the history has shrunk to this share. */
const HISTORY_LEFT = 0.9;

/** The part of the state that others must hear of at once. */
const urgentPart = ({ since, full, hold, applied, pastSizeAt }: Sealing, now: number): unknown[] => [
  since,
  full,
  hold?.id,
  applied === null,
  now - pastSizeAt < 2 * SAVING_MS,
];

function logHold(before: Hold | null, after: Hold | null, hasWaited: boolean): void {
  if (after && after.id !== before?.id)
    console.error(
      `goodput: ${after.what} That is far more than usual, so it waits for an hour of running time. If that is not wanted, correct the clock or the retention setting. To go ahead now, run \`goodput retention go-ahead\`.`,
    );
  else if (before && !after)
    console.error(
      `goodput: ${hasWaited ? "retention now removes what it held back." : "what retention held back is no longer due, and stays."}`,
    );
}

/** Decides what retention does next. The accountants do the work. */
export class RetentionPlanner {
  #lookedAt: number;
  #unsavedMs = 0;
  #keptChecked = { at: -Infinity, historyMs: 0 };

  /** `uptime` gives milliseconds of running time. */
  constructor(
    private readonly store: Store,
    private readonly uptime = (): number => performance.now(),
  ) {
    this.#lookedAt = uptime();
  }

  /** Moves retention on by one step, and says whether it did. `now` is epoch milliseconds. */
  async step(now: number): Promise<boolean> {
    const { store } = this;
    this.#unsavedMs += Math.min(LONGEST_LOOK_MS, this.uptime() - this.#lookedAt);
    this.#lookedAt = this.uptime();
    const before = await readSealing(store);
    const situation = await this.#situation(before, now);
    const { state } = situation;
    const moved = (await this.#isFree(state, now))
      ? await nextStep(situation, await this.#keepFrom(situation))
      : undefined;
    const hasJumped = Math.abs(situation.limits.spansBefore - (before.applied?.spansBefore ?? 0)) > SAVING_MS;
    const isUrgent = !isDeepStrictEqual(urgentPart(state, now), urgentPart(before, now));
    if (moved || isUrgent || hasJumped || this.#unsavedMs >= SAVING_MS) {
      await store.records.commit([SEALING.put(moved ?? state)]);
      this.#unsavedMs = 0;
      logHold(before.hold, state.hold, situation.hasWaited);
    }
    return moved !== undefined;
  }

  async #situation(before: Sealing, now: number): Promise<RetentionContext & { hasWaited: boolean }> {
    const { store } = this;
    const retention = await readRetention(store.records);
    const { usedBytes, limitBytes, defaultSize } = await measureSize(store, retention, before);
    const wanted = { spansBefore: now - retention.spans, totalsBefore: now - retention.totals, bytes: limitBytes };
    const begun = { ...before, since: Math.min(before.since || now, now), revisitedAt: before.revisitedAt || now };
    const { applied, hold, hasWaited } = await limitsToApply(
      { store, state: begun, wanted, usedBytes, now },
      this.#unsavedMs,
    );
    const excess = usedBytes - applied.bytes;
    const full =
      usedBytes > FULL.times * applied.bytes + FULL.bytes
        ? (before.full ??
          `the store is well past its size of ${formatBytes(applied.bytes)}, and what is left is recent spans, pinned windows, totals and dead letters: raise retention.size, unpin a window, or shorten retention.totals`)
        : null;
    const pastSizeAt = excess > 0 ? now : Math.min(before.pastSizeAt, now);
    return {
      store,
      state: { ...begun, applied, hold, full, defaultSize, pastSizeAt },
      limits: applied,
      excess,
      now,
      hasWaited,
    };
  }

  async #isFree(state: Sealing, now: number): Promise<boolean> {
    const { store } = this;
    const all = await Promise.all(store.partitions.map((partition) => partition.readLatest().progress()));
    return (
      all.every((progress) => hasFinishedOrder(progress, state) && progress.backfill === 0) &&
      (await PAUSES.list(store.records, { from: now })).length === 0 &&
      // Asked last: an order that was obeyed only by a ledger that has just been replaced does not count.
      store.isCurrent()
    );
  }

  /** Measuring what is kept reads all of it, so that is done seldom, between steps, and only when room is short. */
  async #keepFrom(situation: RetentionContext): Promise<number> {
    const { state, excess, now } = situation;
    const isBetweenSteps = !state.closing && !state.expiring && state.stringCleanup === "no";
    if (excess <= 0 || !isBetweenSteps) return 0;
    // Sealing what must be kept frees no room, so it could take every other sender's history between two checks.
    const [historyMs, last] = [await measureHistoryMs(situation), this.#keptChecked];
    if (Math.abs(now - last.at) < YOUNGEST_MS && historyMs >= HISTORY_LEFT * last.historyMs) return 0;
    this.#keptChecked = { at: now, historyMs };
    const keepFrom = await keptFitFrom(situation);
    if (keepFrom > 0)
      console.error(
        `goodput: unresolved operations take over a quarter of the store's size, so those from before ${new Date(keepFrom / 1000).toISOString()} lose their spans. Their totals stay.`,
      );
    return keepFrom;
  }
}
