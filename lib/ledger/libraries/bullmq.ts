import type { Library } from "./library";

export const bullmq: Library = {
  name: "BullMQ",
  aliases: { "messaging.destination.name": ["bullmq.queue.name"], "messaging.message.id": ["bullmq.job.id"] },
  counters: [{ key: "bullmq.job.attempts.made", first: 1 }],
  spans: [
    // BullMQ never sets a status. A try with neither event was put back by a rate limit, or by its handler.
    {
      kind: "consumer",
      has: ["bullmq.queue.name"],
      event: /^job completed$/,
      means: { result: "ok", acknowledges: true },
    },
    {
      kind: "consumer",
      has: ["bullmq.queue.name"],
      event: /^job failed$/,
      means: { result: "failed", error: "job failed" },
    },
    { kind: "consumer", has: ["bullmq.queue.name"], means: { result: "refused", error: "deferred" } },
    { values: { "bullmq.queue.operation": /^(?!add|process$)./ }, means: { role: "overhead" } },
    { values: { "bullmq.queue.operation": /^(?:complete|fail|retry|delay)$/ }, means: { settlesIn: "redis" } },
  ],
};
