import type { Dossier } from "../../lib/store/codec/dossier";

/** What is postponed, and for how long. */
export interface Patience {
  /** A trace or an operation with this many spans is a giant. */
  spans: number;
  /** The shortest pause after which one is taken to be complete. */
  pauseMs: number;
  /** The longest that its news waits. */
  msPerSpan: number;
}

/** A giant that never pauses is accounted for again in about a fiftieth of the time that it waits. */
export const PATIENCE: Patience = { spans: 1000, pauseMs: 40, msPerSpan: 0.25 };
/** As long as an SDK usually holds a span. */
const LONGEST_WAIT_MS = 5000;
/** By how much a pause must be longer than one that turned out not to be the end. */
const CAUTION = 4;
/** One that is slow to account for waits this many times as long as that took, so that other senders get most of the time. */
const WAIT_PER_WORK = 3;

/** What has come for a giant since it was last accounted for. */
export interface Pile {
  news: Dossier[];
  /** The rows that hold pieces of a trace. */
  pieces: number[];
}

/** A trace or an operation that is too large to account for again at every batch. */
export interface Giant {
  hash: number;
  /** A trace's id, or the text of an operation's key. */
  name: string;
  spans: number;
  /** It is taken to be complete once nothing has come for this long. */
  pauseMs: number;
  /** When something last came for it, or it was accounted for. */
  activeAt: number;
  /** `notice` is the first that lists any of the pile. */
  waiting: (Pile & { since: number; notice: number }) | undefined;
  /** It was last accounted for because of a pause. */
  seemedComplete: boolean;
  /** When accounting for it began, until that is seen to have ended; and how long it took last time. */
  workingSince: number | undefined;
  workMs: number;
}

/** The giants that were active just now, and when each is due. This affects only speed, and how soon they show. */
export class Giants {
  readonly #byName = new Map<string, Giant>();

  constructor(
    private readonly patience: Patience,
    private readonly clock = (): number => performance.now(),
  ) {}

  get all(): Giant[] {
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

  add(giant: Giant, { news, pieces }: Pile, notice: number): void {
    if (giant.seemedComplete) giant.pauseMs *= CAUTION;
    giant.seemedComplete = false;
    giant.activeAt = this.clock();
    giant.waiting ??= { news: [], pieces: [], since: giant.activeAt, notice };
    giant.waiting.news.push(...news);
    giant.waiting.pieces.push(...pieces);
  }

  /** Call after each pass. Also forgets those that have been idle for longer than they would be waited for. */
  due(): Giant[] {
    const now = this.clock();
    for (const giant of this.all) {
      // The time that it took to account for is not idleness, or a slow one would be forgotten at once.
      if (giant.workingSince !== undefined)
        Object.assign(giant, { workMs: now - giant.workingSince, workingSince: undefined, activeAt: now });
      if (!giant.waiting && now - giant.activeAt > this.#longestWaitOf(giant)) this.#byName.delete(giant.name);
    }
    return this.all.filter(
      (giant) => giant.waiting && (this.#hasPaused(giant) || now - giant.waiting.since >= this.#longestWaitOf(giant)),
    );
  }

  take(giant: Giant): Pile {
    const pile = giant.waiting ?? { news: [], pieces: [] };
    giant.seemedComplete = this.#hasPaused(giant);
    giant.waiting = undefined;
    return pile;
  }

  #longestWaitOf({ spans, workMs }: Giant): number {
    const usual = Math.min(LONGEST_WAIT_MS, this.patience.msPerSpan * spans);
    return usual < LONGEST_WAIT_MS ? usual : Math.max(usual, WAIT_PER_WORK * workMs);
  }

  #hasPaused({ activeAt, pauseMs }: Giant): boolean {
    return this.clock() - activeAt >= pauseMs;
  }
}
