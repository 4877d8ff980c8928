import type { Library } from "./library";

export const redis: Library = {
  name: "Redis",
  // What workers do while they wait for jobs.
  spans: [{ kind: "client", name: /^(?:BRPOP|BLPOP|BZPOPMIN|BRPOPLPUSH|BLMOVE|PING)$/i, means: { role: "upkeep" } }],
};
