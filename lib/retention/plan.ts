import { isDeepStrictEqual } from "node:util";
import { readRetention } from "../config/remembered";
import { formatBytes } from "../format";
import { findForwardedPositions } from "../forwarding/progress";
import { type Hold, hasFinishedOrder, readSealing, SEALING, type Sealing } from "../store/sealing/state";
import type { Store } from "../store/store";
import type { RetentionContext } from "./closing";
import { DeadLetterRemover, toDeadLetterLimits } from "./dead-letters";
import { measureHistoryMs, YOUNGEST_MS } from "./due-blocks";
import { chooseLimits } from "./hold";
import { findKeptCutoff } from "./kept-share";
import { isPaused } from "./pause";
import { planNextStep } from "./steps";
import { measureSize } from "./storage";

/** When the store is past its size by this much, it stops accepting spans. */
const FULL = { times: 1.25, bytes: 32e6 };
/** The values that change at every step, such as the limits, are saved this often. */
const SAVING_MS = 60_000;
/** A longer gap between two steps was not running time. For example, the machine was asleep. */
const LONGEST_STEP_GAP_MS = 60_000;
/** Kept operations are measured again once the history has shrunk to this share of its length. */
const HISTORY_LEFT = 0.9;

/** Returns the part of the state that other threads and processes must learn of at once. */
const pickUrgentState = ({ since, full, hold, applied, pastSizeAt }: Sealing, now: number): unknown[] => [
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

/** Decides what retention does next. The accountants do the work on spans and totals. */
export class RetentionPlanner {
  #steppedAt: number;
  #unsavedMs = 0;
  #keptChecked = { at: -Infinity, historyMs: 0 };
  readonly #deadLetters = new DeadLetterRemover();

  /** `destinations` names those that spans are forwarded to. `uptime` returns milliseconds of running time. */
  constructor(
    private readonly store: Store,
    private readonly destinations: string[],
    private readonly uptime = (): number => performance.now(),
  ) {
    this.#steppedAt = uptime();
  }

  /** Moves retention on by one step, and returns whether it did. `now` is epoch milliseconds. */
  async step(now: number): Promise<boolean> {
    const { store } = this;
    this.#unsavedMs += Math.min(LONGEST_STEP_GAP_MS, this.uptime() - this.#steppedAt);
    this.#steppedAt = this.uptime();
    const before = await readSealing(store);
    const context = await this.#readContext(before, now);
    const { state } = context;
    const next = (await this.#mayGiveOrder(state, now))
      ? await planNextStep(context, await this.#findKeepFrom(context))
      : undefined;
    const hasJumped = Math.abs(context.limits.spansBefore - (before.applied?.spansBefore ?? 0)) > SAVING_MS;
    const isUrgent = !isDeepStrictEqual(pickUrgentState(state, now), pickUrgentState(before, now));
    if (next || isUrgent || hasJumped || this.#unsavedMs >= SAVING_MS) {
      await store.records.commit([SEALING.put(next ?? state)]);
      this.#unsavedMs = 0;
      logHold(before.hold, state.hold, context.hasWaited);
    }
    return (await this.#deadLetters.step(context)) || next !== undefined;
  }

  async #readContext(before: Sealing, now: number): Promise<RetentionContext & { hasWaited: boolean }> {
    const { store } = this;
    const retention = await readRetention(store.records);
    const { usedBytes, limitBytes, defaultSize } = await measureSize(store, retention, before);
    const wanted = {
      spansBefore: now - retention.spans,
      totalsBefore: now - retention.totals,
      ...toDeadLetterLimits(retention, now),
      bytes: limitBytes,
    };
    const started = { ...before, since: Math.min(before.since || now, now), revisitedAt: before.revisitedAt || now };
    const { applied, hold, hasWaited } = await chooseLimits(
      { store, state: started, wanted, usedBytes, now },
      this.#unsavedMs,
    );
    const excess = usedBytes - applied.bytes;
    const full =
      usedBytes > FULL.times * applied.bytes + FULL.bytes
        ? (before.full ??
          `the store is well past its size of ${formatBytes(applied.bytes)}, and what is left is recent spans, pinned windows, totals and dead letters: raise retention.size, unpin a window, close dead letters, or shorten retention.totals`)
        : null;
    const pastSizeAt = excess > 0 ? now : Math.min(before.pastSizeAt, now);
    return {
      store,
      state: { ...started, applied, hold, full, defaultSize, pastSizeAt },
      limits: applied,
      excess,
      forwarded: await findForwardedPositions(store, this.destinations, now),
      now,
      hasWaited,
    };
  }

  async #mayGiveOrder(state: Sealing, now: number): Promise<boolean> {
    const { store } = this;
    const all = await Promise.all(store.partitions.map((partition) => partition.readLatest().progress()));
    return (
      all.every((progress) => hasFinishedOrder(progress, state) && progress.backfill === 0) &&
      !(await isPaused(store.records, now)) &&
      // Check this last. An order that was carried out only by a ledger that has just been replaced does not count.
      store.isCurrent()
    );
  }

  /**
   * Measuring the kept operations reads all of them. So it is done seldom, between steps, and only when room is short.
   */
  async #findKeepFrom(context: RetentionContext): Promise<number> {
    const { state, excess, now } = context;
    const isBetweenSteps = !state.closing && !state.expiring && state.termsDue === "no";
    if (excess <= 0 || !isBetweenSteps) return 0;
    // Sealing operations that must be kept frees no room. Between two checks, retention could therefore remove the
    // whole history of every other sender.
    const [historyMs, last] = [await measureHistoryMs(context), this.#keptChecked];
    if (Math.abs(now - last.at) < YOUNGEST_MS && historyMs >= HISTORY_LEFT * last.historyMs) return 0;
    this.#keptChecked = { at: now, historyMs };
    const keepFrom = await findKeptCutoff(context);
    if (keepFrom > 0)
      console.error(
        `goodput: unresolved operations take over a quarter of the store's size, so those from before ${new Date(keepFrom / 1000).toISOString()} lose their spans. Their totals stay.`,
      );
    return keepFrom;
  }
}
