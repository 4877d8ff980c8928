import type { Library } from "./library";

export const celery: Library = {
  name: "Celery",
  aliases: { "operation.deadline": ["celery.expires"] },
  counters: [{ key: "celery.retries", first: 0 }],
  spans: [
    // A run that asks for a retry, or raises an exception that it declared, has no error status.
    { kind: "consumer", has: ["celery.retry.reason"], means: { result: "failed", error: "Retry" } },
    {
      kind: "consumer",
      values: { "celery.state": /^(?:RETRY|FAILURE|REJECTED|REVOKED)$/ },
      means: { result: "failed" },
    },
    { kind: "consumer", values: { "celery.state": /^SUCCESS$/ }, means: { acknowledges: true } },
  ],
};
