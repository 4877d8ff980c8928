import type { Library } from "./library";

export const resilience4j: Library = {
  name: "Resilience4j",
  refused: [{ types: ["CallNotPermittedException", "BulkheadFullException", "RequestNotPermitted"] }],
};
