import type { Library } from "./library";

export const aws: Library = {
  name: "AWS SDK",
  counters: [{ key: "operation.attempt", first: 1 }],
};
