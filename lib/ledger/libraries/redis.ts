import type { Library } from "./library";

/** A pipeline is left out, because its other commands ran. */
const RUNS_SCRIPT = /^(?:redis-)?evalsha(?:_ro)?(?: [\da-f]{40})?$/i;

export const redis: Library = {
  name: "Redis",
  spans: [
    // Workers run these commands while they wait for jobs.
    { kind: "client", name: /^(?:BRPOP|BLPOP|BZPOPMIN|BRPOPLPUSH|BLMOVE)$/i, means: { role: "routine" } },
    { kind: "client", name: /^PING$/i, means: { role: "routine", background: "probe" } },
    // A client sends these commands on each new connection, and it ignores those that an older server does not know.
    ...["db.system", "db.system.name"].map((key) => ({
      name: /^(?:redis\.pipeline )?(?:hello|auth|select|readonly|client)(?: client| select| setinfo| setname)*$/i,
      values: { [key]: /^(?:redis|valkey)$/ },
      means: { role: "detail" as const },
    })),
  ],
  // A client sends a script's hash first, and sends the script itself if the server does not have it yet.
  skipped: [
    { types: ["NoScriptError"], spanName: RUNS_SCRIPT },
    { message: /^NOSCRIPT /, spanName: RUNS_SCRIPT },
  ],
};
