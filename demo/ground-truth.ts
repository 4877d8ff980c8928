/**
 * The ground truth of a run. The services keep these counts without using spans, so a test can check the ledger against
 * them.
 */
export class GroundTruth {
  demand = 0;
  attempts = 0;
  /** Attempts that a service refused because its queue was full. */
  refused = 0;
  /** Attempts that a service dropped because their deadline had passed. */
  dropped = 0;
  /** Operations whose result came by their deadline. */
  useful = 0;
  duplicateEffects = 0;
}
