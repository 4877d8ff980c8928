import type { Library } from "./library";

export const serviceBus: Library = {
  name: "Azure Service Bus",
  aliases: { "messaging.destination.name": ["messaging.source.name", "message_bus.destination"] },
  counters: [{ key: "messaging.servicebus.message.delivery_count", first: 1 }],
  spans: [
    {
      name: /^ServiceBus(?:Receiver)?\.(?:abandon|dead-?letter|defer|release)$/i,
      means: { role: "overhead", failsDelivery: true },
    },
    { name: /^ServiceBus(?:Session)?(?:Receiver)?\.(?:complete|renew\w*Lock)$/i, means: { role: "overhead" } },
    { name: /^ServiceBus(?:Session)?(?:Receiver)?\.complete$/i, means: { acknowledges: true } },
    {
      kind: "consumer",
      values: { "messaging.servicebus.disposition_status": /^(?:abandon|defer|dead_letter)$/ },
      means: { result: "failed" },
    },
    {
      values: { "messaging.servicebus.disposition_status": /^(?:abandon|defer|dead_letter)$/ },
      means: { failsDelivery: true },
    },
    {
      name: /^(?:ServiceBus(?:Receiver)?\.receive(?:Messages)?|BatchingReceiverLite\.process)$/i,
      means: { kind: "consumer", role: "receive" },
    },
    // Each message has a producer's span of its own. The send span only transmits a batch of messages.
    { name: /^ServiceBus(?:Sender)?\.send$/i, means: { kind: "client", role: "routine" } },
    { kind: "producer", name: /^(?:ServiceBus\.)?message$/i, means: { namesMessage: true } },
  ],
};
