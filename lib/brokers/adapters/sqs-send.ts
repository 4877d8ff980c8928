import { hash, randomUUID } from "node:crypto";
import {
  type MessageAttributeValue,
  type Message as Received,
  type SQS,
  SQSServiceException,
} from "@aws-sdk/client-sqs";
import { sum } from "../../collections";
import { LeftOutError, NotSentError } from "../broker";
import { GOODPUT_HEADERS } from "../message";

export type SqsOriginal = Omit<Received, "ReceiptHandle">;
type Attribute = [name: string, value: MessageAttributeValue];

const MOST_ATTRIBUTES = 10;
/** More bytes than Goodput's attributes ever add to a message. */
const ADDED_BYTES = 200;
/** After these errors no connection was made, so nothing was sent. */
const NOT_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"];

export const isFifo = (url: string): boolean => url.endsWith(".fifo");

/** Lists a message's attributes, without the fingerprint from an earlier return. */
const listAttributes = ({ MessageAttributes = {} }: SqsOriginal): Attribute[] =>
  Object.entries(MessageAttributes).filter(([name]) => name !== GOODPUT_HEADERS.fingerprint);

/** A replay adds two attributes, so a message is full if it has room for fewer than that. */
export function hashIfFull(original: SqsOriginal, largestBytes: number): string | undefined {
  const attributes = listAttributes(original).sort(([a], [b]) => (a < b ? -1 : 1));
  const parts = [
    original.Body ?? "",
    ...attributes.flatMap(([name, value]) => [
      name,
      value.DataType ?? "",
      value.StringValue ?? value.BinaryValue ?? "",
    ]),
  ].map((part) => Buffer.from(part));
  const bytes = sum(parts.map(({ length }) => length));
  if (attributes.length + 2 <= MOST_ATTRIBUTES && !(bytes + ADDED_BYTES > largestBytes)) return undefined;
  const content = [original.Attributes?.MessageGroupId, ...parts.map((part) => hash("sha256", part))];
  return hash("sha256", JSON.stringify(content), "base64url").slice(0, 22);
}

const isTooLong = (error: unknown): boolean =>
  error instanceof SQSServiceException && /must be shorter than/.test(error.message);

/** Turns a definite refusal into a `NotSentError`. After any other error, SQS may have the message. */
function classifyFailure(error: Error & { code?: string }): Error {
  if (isTooLong(error) || error.name === "InvalidMessageContents")
    return new LeftOutError(`SQS refused it: ${error.message.replace(/\.$/, "")}`);
  const status = error instanceof SQSServiceException ? (error.$metadata.httpStatusCode ?? 0) : 0;
  const refused = status >= 400 && status < 500 && status !== 408;
  const unsent = NOT_CONNECTED.includes(error.code ?? "") || error.name === "CredentialsProviderError";
  return refused || unsent ? new NotSentError(error.message.replace(/\.$/, "") || error.code) : error;
}

/** Sends a message with those of the added headers that it has room for, and returns its new id. */
export async function send(
  sender: SQS,
  QueueUrl: string,
  original: SqsOriginal,
  addedHeaders: Record<string, string>,
): Promise<string | undefined> {
  const { AWSTraceHeader, MessageGroupId } = original.Attributes ?? {};
  const kept = listAttributes(original).filter(([name]) => !(name in addedHeaders));
  const added = Object.entries(addedHeaders).map(
    ([name, StringValue]): Attribute => [name, { DataType: "String", StringValue }],
  );
  const sendWith = async (attributes: Attribute[]): Promise<string | undefined> => {
    const { MessageId } = await sender.sendMessage({
      QueueUrl,
      MessageBody: original.Body,
      MessageAttributes: Object.fromEntries(attributes.slice(0, MOST_ATTRIBUTES)),
      MessageSystemAttributes: AWSTraceHeader
        ? { AWSTraceHeader: { DataType: "String", StringValue: AWSTraceHeader } }
        : undefined,
      MessageGroupId,
      // A FIFO queue confirms and drops a message whose deduplication id it has seen in the last five minutes.
      MessageDeduplicationId: isFifo(QueueUrl) ? `goodput-${randomUUID()}` : undefined,
    });
    return MessageId;
  };
  return sendWith([...kept, ...added])
    .catch((error) => (isTooLong(error) ? sendWith(kept) : Promise.reject(error)))
    .catch((error) => Promise.reject(classifyFailure(error)));
}
