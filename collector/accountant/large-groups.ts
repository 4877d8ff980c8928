import type { OperationRecord } from "../../lib/store/codec/operation-record";

/** What is postponed, and for how long. */
export interface DeferralLimits {
  /** A trace or an operation with this many spans is a giant. */
  spans: number;
  /** The shortest pause after which one is taken to be complete. */
  pauseMs: number;
  /** The longest that its news waits. */
  msPerSpan: number;
}

/** A giant that never pauses is accounted for again in about a fiftieth of the time that it waits. */
export const DEFERRAL_LIMITS: DeferralLimits = { spans: 1000, pauseMs: 40, msPerSpan: 0.25 };
/** As long as an SDK usually holds a span. */
const LONGEST_WAIT_MS = 5000;
/** By how much a pause must be longer than one that turned out not to be the end. */
const CAUTION = 4;
/** One that is slow to account for waits this many times as long as that took, so that other senders get most of the time. */
const WAIT_PER_WORK = 3;

/** What has come for a giant since it was last accounted for. */
export interface DeferredWork {
  news: OperationRecord[];
  /** The rows that hold pieces of a trace. */
  pieces: number[];
}

/** A trace or an operation that is too large to account for again at every batch. */
export interface LargeGroup {
  hash: number;
  /** A trace's id, or the text of an operation's key. */
  name: string;
  spans: number;
  /** It is taken to be complete once nothing has come for this long. */
  pauseMs: number;
  /** When something last came for it, or it was accounted for. */
  activeAt: number;
  /** `notice` is the first that lists any of the pile. */
  waiting: (DeferredWork & { since: number; partitionMessage: number }) | undefined;
  /** It was last accounted for because of a pause. */
  seemedComplete: boolean;
  /** When accounting for it began, until that is seen to have ended; and how long it took last time. */
  workingSince: number | undefined;
  workMs: number;
}

/** The giants that were active just now, and when each is due. This affects only speed, and how soon they show. */
export class LargeGroups {
  readonly #byName = new Map<string, LargeGroup>();

  constructor(
    private readonly patience: DeferralLimits,
    private readonly clock = (): number => performance.now(),
  ) {}

  get all(): LargeGroup[] {
    return [...this.#byName.values()];
  }

  has(name: string): boolean {
    return this.#byName.size > 0 && this.#byName.has(name);
  }

  /** Call whenever a trace or an operation is accounted for. */
  met(hash: number, name: string, spans: number): void {
    if (spans < this.patience.spans) return;
    const first = { hash, name, pauseMs: this.patience.pauseMs, waiting: undefined, seemedComplete: false, workMs: 0 };
    const [known, activeAt] = [this.#byName.get(name), this.clock()];
    this.#byName.set(
      name,
      Object.assign(known ?? first, { spans, activeAt, workingSince: known?.workingSince ?? activeAt }),
    );
  }

  add(largeGroup: LargeGroup, { news, pieces }: DeferredWork, partitionMessage: number): void {
    if (largeGroup.seemedComplete) largeGroup.pauseMs *= CAUTION;
    largeGroup.seemedComplete = false;
    largeGroup.activeAt = this.clock();
    largeGroup.waiting ??= { news: [], pieces: [], since: largeGroup.activeAt, partitionMessage };
    largeGroup.waiting.news.push(...news);
    largeGroup.waiting.pieces.push(...pieces);
  }

  /** Call after each pass. Also forgets those that have been idle for longer than they would be waited for. */
  due(): LargeGroup[] {
    const now = this.clock();
    for (const largeGroup of this.all) {
      // The time that it took to account for is not idleness, or a slow one would be forgotten at once.
      if (largeGroup.workingSince !== undefined)
        Object.assign(largeGroup, { workMs: now - largeGroup.workingSince, workingSince: undefined, activeAt: now });
      if (!largeGroup.waiting && now - largeGroup.activeAt > this.#longestWaitOf(largeGroup))
        this.#byName.delete(largeGroup.name);
    }
    return this.all.filter(
      (largeGroup) =>
        largeGroup.waiting &&
        (this.#hasPaused(largeGroup) || now - largeGroup.waiting.since >= this.#longestWaitOf(largeGroup)),
    );
  }

  take(largeGroup: LargeGroup): DeferredWork {
    const deferred = largeGroup.waiting ?? { news: [], pieces: [] };
    largeGroup.seemedComplete = this.#hasPaused(largeGroup);
    largeGroup.waiting = undefined;
    return deferred;
  }

  #longestWaitOf({ spans, workMs }: LargeGroup): number {
    const usual = Math.min(LONGEST_WAIT_MS, this.patience.msPerSpan * spans);
    return usual < LONGEST_WAIT_MS ? usual : Math.max(usual, WAIT_PER_WORK * workMs);
  }

  #hasPaused({ activeAt, pauseMs }: LargeGroup): boolean {
    return this.clock() - activeAt >= pauseMs;
  }
}
