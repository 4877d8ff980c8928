import type { Library } from "./library";

export const pubsub: Library = {
  name: "Google Pub/Sub",
  counters: [{ key: "messaging.gcp_pubsub.message.delivery_attempt", first: 1 }],
  spans: [
    {
      scope: /pubsub/,
      name: / (?:ack|nack|modack|publish|send)$/,
      values: { "messaging.batch.message_count": /./ },
      means: { role: "overhead" },
    },
    { scope: /pubsub/, name: / (?:ack|nack|modack)$/, means: { role: "overhead" } },
    {
      kind: "consumer",
      values: { "messaging.gcp_pubsub.result": /^ack(?:ed)?$/ },
      means: { role: "work", acknowledges: true },
    },
    {
      kind: "consumer",
      values: { "messaging.gcp_pubsub.result": /^nack(?:ed)?$/ },
      means: { role: "work", result: "failed", error: "nacked" },
    },
    {
      kind: "consumer",
      values: { "messaging.gcp_pubsub.result": /^expired$/ },
      means: { role: "work", result: "gaveUp", error: "lease expired" },
    },
    // The Node client sets no result and no message id.
    {
      scope: /pubsub/,
      name: / subscribe$/,
      event: /^nack start$/,
      means: { role: "work", result: "failed", error: "nacked" },
    },
    { scope: /pubsub/, name: / subscribe$/, event: /^ack start$/, means: { role: "work", acknowledges: true } },
    { scope: /pubsub/, name: / subscribe$/, means: { role: "receive" } },
    { scope: /pubsub/, name: / create$/, means: { namesMessage: true } },
  ],
};
