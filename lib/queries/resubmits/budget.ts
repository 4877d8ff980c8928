/** What each kind of work costs, roughly, counted in spans that could be scanned in the same time. */
const COSTS = { span: 1, block: 50, lookup: 50, recount: 300, query: 2000 };
const MOST_WORK = 3_000_000;
/** The work limit gives the same answer each time. This limit is only for a store that answers very slowly. */
const LONGEST_MS = 15_000;

/** Bounds the work of one search for resubmits. */
export class WorkBudget {
  readonly #until = performance.now() + LONGEST_MS;

  constructor(private left = MOST_WORK) {}

  get isSpent(): boolean {
    return this.left < 0 || performance.now() > this.#until;
  }

  spend(work: keyof typeof COSTS, count = 1): void {
    this.left -= COSTS[work] * count;
  }
}
