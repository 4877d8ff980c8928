const LARGEST_PASS = 350_000;
const PASS_PER_REREAD = 8;

/** Every commit rewrites the same few cells and listings, so under load it pays to let more spans gather. */
const REST_PER_WORK = 4;
const LONGEST_BATCHING_MS = 80;
const LONGEST_REST_MS = 1000;
/** About twice what it takes to account for a span again. */
const REST_MS_PER_REREAD = 0.005;

/** What one pass has met so far. */
export interface PassEffort {
  /** Rows up to this one are from earlier passes. */
  lastRow: number;
  /** The spans that those had counted, and that it had to read again. */
  reread: number;
}

/** How much to take in a pass, and when. An operation is accounted for whole, so it must not cost a pass for each batch. */
export class PassPacing {
  #reread = 0;
  /** What a pass holds, and the garbage collector must copy, goes more by its rows than its spans. */
  #workUnitsPerRow = 2;

  constructor(private readonly usual: number) {}

  /** The weight of an ordinary pass, or of one part of a large one. */
  get size(): number {
    return Math.ceil(Math.min(this.usual, (this.usual / 2) * this.#workUnitsPerRow));
  }

  get workUnits(): number {
    return Math.min(LARGEST_PASS, Math.max(this.size, PASS_PER_REREAD * this.#reread));
  }

  passed(reread: number, workUnits: number, rows: number): void {
    this.#reread = reread;
    this.#workUnitsPerRow = Math.max(0.5, (workUnits + 1) / (rows + 1));
  }

  /** The milliseconds to rest after a turn that caught up. */
  restAfter(workedMs: number): number {
    const batching = Math.min(LONGEST_BATCHING_MS, REST_PER_WORK * workedMs);
    return Math.min(LONGEST_REST_MS, Math.max(batching, this.#reread * REST_MS_PER_REREAD));
  }
}
