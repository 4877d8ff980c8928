import type { Library } from "./library";

export const kafka: Library = {
  name: "Kafka",
  aliases: {
    "messaging.destination.name": ["kafka.topic"],
    "messaging.consumer.group.name": ["messaging.kafka.consumer.group", "messaging.kafka.consumer_group"],
  },
  // A message's key does not identify it, because many messages share one key.
  messageIds: [
    [
      [
        "messaging.destination.partition.id",
        "messaging.kafka.destination.partition",
        "messaging.kafka.partition",
        "messaging.kafka.source.partition",
      ],
      ["messaging.kafka.offset", "messaging.kafka.message.offset"],
    ],
  ],
  spans: [
    { scope: /instrumentation\.kafka$/, kind: "consumer", means: { role: "receive" } },
    { scope: /instrumentation\.confluent_kafka/, name: /^recv$/, means: { role: "receive" } },
    // These spans last from one record to the next, and the instrumentation does not see errors in the loop's body.
    { scope: /kafka-clients-|instrumentation\.confluent_kafka/, kind: "consumer", means: { hidesFailure: true } },
  ],
};
