/** What the services themselves saw happen. They count it apart from their spans, so the ledger can be held to it. */
export class Truth {
  demand = 0;
  attempts = 0;
  /** Attempts that a service refused for want of room. */
  refused = 0;
  /** Attempts that a service dropped because their deadline had passed. */
  dropped = 0;
  /** Operations whose result came by their deadline. */
  useful = 0;
  duplicateEffects = 0;
}
