import type { Library } from "./library";

export const rabbitmq: Library = {
  name: "RabbitMQ",
  aliases: { "messaging.destination.name": ["rabbit.exchange"] },
  spans: [
    // These spans are named as receives, but the handler's calls are beneath them.
    { scope: /instrumentation\.(?:aio_)?pika/, kind: "consumer", means: { role: "work" } },
    // pika's generator ends its span before the handler runs, and a callback must catch its error in order to nack.
    // The Java client's span may only put the message in a buffer, as it does under Spring AMQP.
    { scope: /instrumentation\.pika|rabbitmq-2\.7/, kind: "consumer", means: { hidesFailure: true } },
    { scope: /rabbitmq-2\.7/, name: /^(?:basic\.(?:nack|reject))$/i, means: { role: "overhead", failsDelivery: true } },
    { scope: /rabbitmq-2\.7/, name: /^basic\.ack$/i, means: { role: "overhead", acknowledges: true } },
    { scope: /rabbitmq-2\.7/, name: /^(?:basic|queue|exchange|channel)\.\w+$/i, means: { role: "routine" } },
  ],
};
