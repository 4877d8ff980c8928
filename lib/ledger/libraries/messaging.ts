import type { Library } from "./library";

export const messaging: Library = {
  name: "OpenTelemetry messaging conventions",
  spans: [
    {
      values: { "messaging.operation.name": /^(?:nack|reject|abandon|dead_?letter)$/i },
      kind: "client",
      means: { role: "overhead", failsDelivery: true },
    },
    { values: { "messaging.operation.name": /^(?:ack|complete)$/i }, kind: "client", means: { acknowledges: true } },
    {
      values: { "messaging.operation.type": /^receive$/i },
      kind: "client",
      has: ["messaging.message.id"],
      means: { kind: "consumer" },
    },
  ],
};
