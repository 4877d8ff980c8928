import type { Library } from "./library";

export const opossum: Library = {
  name: "opossum",
  refused: [{ types: ["EOPENBREAKER", "ESEMLOCKED"] }, { message: /^Breaker is open$/ }],
};
