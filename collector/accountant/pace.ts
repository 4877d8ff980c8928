const LARGEST_PASS = 400_000;
const PASS_PER_REREAD = 8;

/** Every commit rewrites the same few cells and listings, so under load it pays to let more spans gather. */
const REST_PER_WORK = 4;
const LONGEST_BATCHING_MS = 80;
const LONGEST_REST_MS = 1000;
/** About twice what it takes to account for a span again. */
const REST_MS_PER_REREAD = 0.005;

/** An operation of this many spans is waited for while it is most of what arrives, for longer the larger it is. */
const HUGE = 1000;
const WAIT_MS_PER_SPAN = 0.25;
/** A burst is over once nothing has come for this long. */
const PAUSE_MS = 40;

/** What one pass has met so far. */
export class Effort {
  /** The spans that earlier passes had counted, and that it had to read again. */
  reread = 0;
  /** The spans of its largest operation, and of all that were not huge. */
  largest = 0;
  ordinary = 0;

  /** Rows up to `lastRow` are from earlier passes. */
  constructor(readonly lastRow: number) {}

  judged(spans: number): void {
    this.largest = Math.max(this.largest, spans);
    if (spans < HUGE) this.ordinary += spans;
  }
}

/** How much to take in a pass, and when. An operation is accounted for whole, so it must not cost a pass for each batch. */
export class Pace {
  #reread = 0;
  /** What a pass holds, and the garbage collector must copy, goes more by its rows than its spans. */
  #weightPerRow = 2;
  #waitUntil = 0;
  #seen = { lag: 0, at: 0 };

  constructor(private readonly usual: number) {}

  /** The weight of an ordinary pass, or of one part of a large one. */
  get size(): number {
    return Math.ceil(Math.min(this.usual, (this.usual / 2) * this.#weightPerRow));
  }

  get isWaiting(): boolean {
    return this.#waitUntil > 0;
  }

  get weight(): number {
    return this.isWaiting ? LARGEST_PASS : Math.min(LARGEST_PASS, Math.max(this.size, PASS_PER_REREAD * this.#reread));
  }

  passed({ reread, largest, ordinary }: Effort, weight: number, rows: number, nowMs: number): void {
    this.#reread = reread;
    this.#weightPerRow = Math.max(0.5, (weight + 1) / (rows + 1));
    const isMostlyHuge = largest >= HUGE && ordinary < weight / 2;
    this.#waitUntil = isMostlyHuge ? nowMs + Math.min(LONGEST_REST_MS, WAIT_MS_PER_SPAN * largest) : 0;
    this.#seen = { lag: 0, at: nowMs };
  }

  /** Whether to leave `lag` where it is for now, as a huge operation seems to be still arriving. */
  waitsWith(lag: number, nowMs: number): boolean {
    if (lag !== this.#seen.lag) this.#seen = { lag, at: nowMs };
    return lag < LARGEST_PASS && nowMs < Math.min(this.#waitUntil, this.#seen.at + PAUSE_MS);
  }

  /** The milliseconds to rest after a turn that caught up. */
  restAfter(workedMs: number): number {
    const batching = Math.min(LONGEST_BATCHING_MS, REST_PER_WORK * workedMs);
    return Math.min(LONGEST_REST_MS, Math.max(batching, this.#reread * REST_MS_PER_REREAD));
  }
}
