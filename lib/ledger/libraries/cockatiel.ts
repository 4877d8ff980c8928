import type { Library } from "./library";

export const cockatiel: Library = {
  name: "cockatiel",
  // All of cockatiel's errors are named "Error", so only their messages tell them apart.
  refused: [{ message: /^(?:Execution prevented because the circuit breaker is open|Bulkhead capacity exceeded)/ }],
  gaveUp: [{ message: /^Operation timed out after/ }],
};
