const LARGEST_PASS = 350_000;
const PASS_PER_REREAD = 8;

/** Every commit rewrites the same few rollups and index segments, so under load it pays to let more spans gather. */
const REST_PER_WORK = 4;
const LONGEST_BATCHING_MS = 80;
const LONGEST_REST_MS = 1000;
/** This is about twice the time that it takes to account for a span again. */
const REST_MS_PER_REREAD = 0.005;

/** Measures how much of its work one pass has repeated. */
export interface PassEffort {
  /** Rows up to this one are from earlier passes. */
  lastRow: number;
  /** How many spans earlier passes had counted, and this pass had to read again. */
  reread: number;
}

/**
 * Decides how much a pass takes, and how long to rest. An operation is always accounted for as a whole. So when
 * operations arrive scattered over many batches, passes grow, and each operation is read again less often.
 */
export class PassPacing {
  #reread = 0;
  /** The memory of a pass, which the garbage collector must copy, depends more on its rows than on its spans. */
  #workUnitsPerRow = 2;

  constructor(private readonly usual: number) {}

  /** The work units of an ordinary pass, or of one part of a large pass. */
  get size(): number {
    return Math.ceil(Math.min(this.usual, (this.usual / 2) * this.#workUnitsPerRow));
  }

  /** The work units that the next pass may take. */
  get workUnits(): number {
    return Math.min(LARGEST_PASS, Math.max(this.size, PASS_PER_REREAD * this.#reread));
  }

  recordPass(reread: number, workUnits: number, rows: number): void {
    this.#reread = reread;
    this.#workUnitsPerRow = Math.max(0.5, (workUnits + 1) / (rows + 1));
  }

  /** Returns the milliseconds to rest after a cycle that caught up. */
  restAfter(workedMs: number): number {
    const batching = Math.min(LONGEST_BATCHING_MS, REST_PER_WORK * workedMs);
    return Math.min(LONGEST_REST_MS, Math.max(batching, this.#reread * REST_MS_PER_REREAD));
  }
}
