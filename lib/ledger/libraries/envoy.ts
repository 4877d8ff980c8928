import type { Library } from "./library";

export const envoy: Library = {
  name: "Envoy",
  counters: [{ key: "retry.count", first: 0 }],
};
