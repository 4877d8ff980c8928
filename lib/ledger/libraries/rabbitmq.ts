import type { Library } from "./library";

export const rabbitmq: Library = {
  name: "RabbitMQ",
  aliases: { "messaging.destination.name": ["rabbit.exchange"] },
  spans: [
    // These are named as receives, but they do cover the handler.
    { scope: /instrumentation\.(?:aio_)?pika/, kind: "consumer", means: { role: "work" } },
    { scope: /rabbitmq-2\.7/, name: /^(?:basic\.(?:nack|reject))$/i, means: { role: "chore", failsDelivery: true } },
    { scope: /rabbitmq-2\.7/, name: /^basic\.ack$/i, means: { role: "chore" } },
    { scope: /rabbitmq-2\.7/, name: /^(?:basic|queue|exchange|channel)\.\w+$/i, means: { role: "upkeep" } },
  ],
};
