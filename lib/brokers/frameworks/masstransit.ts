import { toMessageTime, tryParseMillis } from "../formats/time";
import { toCount, toFields, toText } from "../message";
import { describeException } from "./exception";
import { type Framework, parseEnvelope } from "./framework";

/** The path of an address may begin with a virtual host. In Service Bus, the whole path is the queue's name. */
function readQueueName(address: string | undefined): string | undefined {
  const path = address?.replace(/^[\w+-]+:(?:\/\/[^/]*\/)?|\?.*/g, "");
  return (address?.startsWith("sb:") ? path : path?.split("/").at(-1)) || undefined;
}

/** MassTransit moves a message that faulted to QUEUE_error, and one that nothing consumes to QUEUE_skipped. */
export const massTransit: Framework = {
  // MT-Fault-Address is where the sender wants to hear of a fault, so the consumer needs it.
  failureHeaders: /^MT-(?:Reason$|Redelivery-Count$|Fault-(?!Address$))/,
  markers: /^MT-/,
  unwrap(payload) {
    const { messageId, messageType, expirationTime, headers } = parseEnvelope(payload, "messageType");
    if (!Array.isArray(messageType) || !toText(messageType[0])?.startsWith("urn:message:")) return undefined;
    const lifted = {
      "MT-MessageType": messageType.map(toText).join(";"),
      MessageId: messageId,
      ExpirationTime: expirationTime,
    };
    return { headers: { ...toFields(headers), ...lifted } };
  },
  read({ headers, queue }) {
    const read = (name: string): string | undefined => toText(headers[`MT-${name}`]);
    const fault = describeException(read("Fault-ExceptionType"), read("Fault-Message"));
    const redeliveries = toCount(read("Fault-RedeliveryCount") ?? read("Redelivery-Count")) ?? 0;
    const isSkipped = /^(?:dead-letter|skip)/.test(read("Reason") ?? "");
    return {
      origin: readQueueName(read("Fault-InputAddress")) ?? /^(.+)_(?:error|skipped)$/.exec(queue ?? "")?.[1],
      id: toText(headers.MessageId),
      time: toMessageTime("death", tryParseMillis(read("Fault-Timestamp"))),
      reason: fault ?? (isSkipped ? "MassTransit skipped the message, because no consumer took it" : undefined),
      attempts: fault ? 1 + redeliveries + (toCount(read("Fault-RetryCount")) ?? 0) : undefined,
      deadline: tryParseMillis(headers.ExpirationTime),
    };
  },
};
