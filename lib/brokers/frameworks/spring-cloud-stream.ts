import { toText } from "../message";
import { type Framework, readKafkaSource } from "./framework";

/** Where the Kafka binder and the RabbitMQ binder say that a message came from. `spring-amqp.ts` reads the exception. */
export const springCloudStream: Framework = {
  failureHeaders: /^x-original-(?:topic|partition|offset|timestamp(?:-type)?)$/,
  markers: /^x-original-/,
  binaryNumbers: /^x-original-(?:partition|offset|timestamp)$/,
  read({ headers, queue, route: { exchange, key } }) {
    const source = readKafkaSource(headers, "x-original-");
    if (source) {
      // By default, the dead-letter topic is error.DESTINATION.GROUP.
      const prefix = `error.${source.origin}.`;
      return { ...source, group: queue?.startsWith(prefix) ? queue.slice(prefix.length) : undefined };
    }
    // By default, the consumer's queue is DESTINATION.GROUP, and the binder sends to DLX with that name as the key.
    const destination = toText(headers["x-original-exchange"]);
    return destination && exchange?.endsWith("DLX") && key?.startsWith(`${destination}.`) ? { origin: key } : undefined;
  },
};
