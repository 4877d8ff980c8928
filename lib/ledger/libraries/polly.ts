import type { Library } from "./library";

export const polly: Library = {
  name: "Polly",
  refused: [{ types: ["BrokenCircuitException", "RateLimiterRejectedException", "BulkheadRejectedException"] }],
  gaveUp: [{ types: ["TimeoutRejectedException"] }],
};
