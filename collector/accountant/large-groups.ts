import type { DeferredWork } from "../../lib/store/stored";

/** Says which work is deferred, and for how long. */
export interface DeferralLimits {
  /** A trace or an operation with this many spans is a large group. */
  spans: number;
  /** The shortest pause after which a large group is treated as complete. */
  pauseMs: number;
  /** Deferred work waits at most this long for each span of its group. */
  msPerSpan: number;
}

/**
 * With these limits, accounting for a large group that never pauses takes about a fiftieth of the time that it waits.
 */
export const DEFERRAL_LIMITS: DeferralLimits = { spans: 1000, pauseMs: 40, msPerSpan: 0.25 };
/** This is about as long as an SDK usually holds a span before sending it. */
const LONGEST_WAIT_MS = 5000;
/** When a pause turns out not to be the end of a group, the next pause must be this many times longer. */
const PAUSE_GROWTH = 4;
/**
 * A group that is slow to account for waits this many times as long as the accounting took. Other senders then get most
 * of the time.
 */
const WAIT_PER_WORK = 3;

/** A trace or an operation that is too large to account for again at every batch. */
export interface LargeGroup {
  hash: number;
  /** A trace's id, or the text of an operation's key. */
  name: string;
  spans: number;
  /** The group is treated as complete once nothing has arrived for this long. */
  pauseMs: number;
  /** When something last arrived for the group, or when the group was last accounted for. */
  activeAt: number;
  /** The group's deferred work. `firstMessageId` is the first stored message that holds any of it. */
  waiting: (DeferredWork & { since: number; firstMessageId: number }) | undefined;
  /** True if the group was last accounted for because of a pause. */
  seemedComplete: boolean;
  /** When accounting for the group began. The next call of `listDue` clears this. */
  workingSince: number | undefined;
  /** How long the last accounting for the group took. */
  workMs: number;
}

/**
 * Tracks the large groups that were recently active, and when each is due. This affects only speed, and how soon their
 * spans show in answers.
 */
export class LargeGroups {
  readonly #byName = new Map<string, LargeGroup>();

  constructor(
    private readonly limits: DeferralLimits,
    private readonly clock = (): number => performance.now(),
  ) {}

  get all(): LargeGroup[] {
    return [...this.#byName.values()];
  }

  has(name: string): boolean {
    return this.#byName.size > 0 && this.#byName.has(name);
  }

  /** Call this whenever a trace or an operation is accounted for. It starts to track one that is large. */
  noteAccounted(hash: number, name: string, spans: number): void {
    if (spans < this.limits.spans) return;
    const first = { hash, name, pauseMs: this.limits.pauseMs, waiting: undefined, seemedComplete: false, workMs: 0 };
    const [known, activeAt] = [this.#byName.get(name), this.clock()];
    this.#byName.set(
      name,
      Object.assign(known ?? first, { spans, activeAt, workingSince: known?.workingSince ?? activeAt }),
    );
  }

  add(group: LargeGroup, { changes, pieces }: DeferredWork, firstMessageId: number): void {
    if (group.seemedComplete) group.pauseMs *= PAUSE_GROWTH;
    group.seemedComplete = false;
    group.activeAt = this.clock();
    group.waiting ??= { changes: [], pieces: [], since: group.activeAt, firstMessageId };
    group.waiting.changes.push(...changes);
    group.waiting.pieces.push(...pieces);
  }

  /** Call this after each pass. It also forgets each group that has been idle for longer than its longest wait. */
  listDue(): LargeGroup[] {
    const now = this.clock();
    for (const group of this.all) {
      // The time spent accounting does not count as idle time. Otherwise a slow group would be forgotten at once.
      if (group.workingSince !== undefined)
        Object.assign(group, { workMs: now - group.workingSince, workingSince: undefined, activeAt: now });
      if (!group.waiting && now - group.activeAt > this.#computeLongestWait(group)) this.#byName.delete(group.name);
    }
    return this.all.filter(
      (group) =>
        group.waiting && (this.#hasPaused(group) || now - group.waiting.since >= this.#computeLongestWait(group)),
    );
  }

  take(group: LargeGroup): DeferredWork {
    const deferred = group.waiting ?? { changes: [], pieces: [] };
    group.seemedComplete = this.#hasPaused(group);
    group.waiting = undefined;
    return deferred;
  }

  #computeLongestWait({ spans, workMs }: LargeGroup): number {
    const usual = Math.min(LONGEST_WAIT_MS, this.limits.msPerSpan * spans);
    return usual < LONGEST_WAIT_MS ? usual : Math.max(usual, WAIT_PER_WORK * workMs);
  }

  #hasPaused({ activeAt, pauseMs }: LargeGroup): boolean {
    return this.clock() - activeAt >= pauseMs;
  }
}
