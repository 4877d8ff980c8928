import type { Library } from "./library";

export const polly: Library = {
  name: "Polly",
  refused: [
    { types: ["BrokenCircuitException", "IsolatedCircuitException", "BulkheadRejectedException"] },
    { types: ["RateLimiterRejectedException", "RateLimitRejectedException"] },
  ],
  gaveUp: [{ types: ["TimeoutRejectedException"] }],
};
