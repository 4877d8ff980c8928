import type { Library } from "./library";

export const cockatiel: Library = {
  name: "cockatiel",
  // Its errors are all named "Error".
  refused: [{ message: /^(?:Execution prevented because the circuit breaker is open|Bulkhead capacity exceeded)/ }],
  gaveUp: [{ message: /^Operation timed out after/ }],
};
