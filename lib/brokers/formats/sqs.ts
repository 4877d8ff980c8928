import { addFrameworkFacts } from "../frameworks";
import { createFieldFinder, type Fields, type RawMessage, toBody, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { toMessageTime, tryParseMillis } from "./time";

const readQueueName = (arn: unknown): string | undefined => toText(arn)?.split(":").at(-1);

/** The CLI and the SDK write `MessageId`, and Lambda `messageId`. */
export function readSqsMessage(record: Fields): RawMessage {
  const field = createFieldFinder(record);
  const system = toFields(field("attributes"));
  const own = Object.entries(toFields(field("messageattributes"))).map(([name, value]) => [
    name,
    createFieldFinder(value)("stringvalue") ?? "(binary)",
  ]);
  const headers: Fields = {
    ...Object.fromEntries(own),
    ...(system.AWSTraceHeader ? { AWSTraceHeader: system.AWSTraceHeader } : {}),
  };
  const source = readQueueName(system.DeadLetterQueueSourceArn);
  const group = toText(system.MessageGroupId);
  return addFrameworkFacts({
    format: "sqs",
    order: group === undefined ? undefined : { key: group, position: toText(system.SequenceNumber) },
    stamp: [],
    queue: readQueueName(field("eventsourcearn")),
    guess: source && `${source} dead letters`,
    origin: source,
    id: toText(field("messageid")),
    body: toBody(field("body")),
    headers,
    time: toMessageTime("sending", tryParseMillis(system.SentTimestamp)),
    // SQS records no reason. The receive count is not used, because every read adds to it.
  });
}

export const sqs: ExportFormat = {
  lists: ["Messages", "Records"],
  read: (record) =>
    "ReceiptHandle" in record || "receiptHandle" in record || "MD5OfBody" in record || record.eventSource === "aws:sqs"
      ? readSqsMessage(record)
      : undefined,
};
