import { bodyOf, type Fields, fieldsOf, loosely, type Message, textOf } from "../message";
import { millisIfAny, timeOf } from "../time";
import type { Format } from "./format";

const queueIn = (arn: unknown): string | undefined => textOf(arn)?.split(":").at(-1);

/** The CLI and the SDK write `MessageId`, and Lambda `messageId`. */
export function messageOfSqs(record: Fields): Message {
  const field = loosely(record);
  const system = fieldsOf(field("attributes"));
  const own = Object.entries(fieldsOf(field("messageattributes"))).map(([name, value]) => [
    name,
    loosely(value)("stringvalue") ?? "(binary)",
  ]);
  const headers: Fields = {
    ...Object.fromEntries(own),
    ...(system.AWSTraceHeader ? { AWSTraceHeader: system.AWSTraceHeader } : {}),
  };
  const source = queueIn(system.DeadLetterQueueSourceArn);
  return {
    format: "sqs",
    stamp: [],
    queue: queueIn(field("eventsourcearn")),
    guess: source && `${source} dead letters`,
    origin: source,
    id: textOf(field("messageid")),
    body: bodyOf(field("body")),
    headers,
    time: timeOf("sending", millisIfAny(system.SentTimestamp)),
    // SQS records no reason. Lambda writes this one. The receive count is not used, as every look adds to it.
    reason: textOf(loosely(headers)("errormessage")),
  };
}

export const sqs: Format = {
  lists: ["Messages", "Records"],
  read: (record) =>
    "ReceiptHandle" in record || "receiptHandle" in record || "MD5OfBody" in record || record.eventSource === "aws:sqs"
      ? messageOfSqs(record)
      : undefined,
};
