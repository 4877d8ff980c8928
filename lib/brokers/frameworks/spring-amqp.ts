import { type Fields, toText } from "../message";
import { describeException } from "./exception";
import type { Framework } from "./framework";

export const readOriginalRoutingKey = (headers: Fields): string | undefined => toText(headers["x-original-routingKey"]);

/** The error exactly as Spring wrote it. RabbitMQ gives a message no identity, so this helps to tell two deaths apart. */
export const readRawException = (headers: Fields): string | undefined =>
  toText(headers["x-exception-message"] ?? headers["x-exception-stacktrace"]);

/** Spring AMQP's RepublishMessageRecoverer. Both binders of Spring Cloud Stream describe an exception in the same way. */
export const springAmqp: Framework = {
  failureHeaders: /^x-(?:exception-(?:message|stacktrace|fqcn)|original-(?:exchange|routingKey))$/,
  read: ({ headers, origin }) => ({
    // Spring does not record the queue. The routing key is often its name, but the broker's record is better.
    origin: origin === undefined ? readOriginalRoutingKey(headers) : undefined,
    reason: describeException(
      headers["x-exception-fqcn"],
      headers["x-exception-message"],
      headers["x-exception-stacktrace"],
    ),
  }),
};
