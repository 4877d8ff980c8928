import type { Library } from "./library";

export const redis: Library = {
  name: "Redis",
  // Workers run these commands while they wait for jobs.
  spans: [
    { kind: "client", name: /^(?:BRPOP|BLPOP|BZPOPMIN|BRPOPLPUSH|BLMOVE)$/i, means: { role: "routine" } },
    { kind: "client", name: /^PING$/i, means: { role: "routine", background: "probe" } },
  ],
};
