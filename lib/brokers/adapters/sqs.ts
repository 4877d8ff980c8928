import { type Message as Received, SQS, SQSServiceException } from "@aws-sdk/client-sqs";
import { type Inspection, NotSentError, type RestoringBroker } from "../broker";
import { readSqsMessage } from "../formats/sqs";
import { GOODPUT_HEADERS } from "../message";

type SqsOriginal = Omit<Received, "ReceiptHandle">;

const MOST_ATTRIBUTES = 10;
/** The most messages that one call can receive or delete. */
const BATCH = 10;
const CALLS_AT_ONCE = 10;
const HIDDEN_SECONDS = 120;

interface SqsSettings {
  url: string;
  region: string;
  endpoint?: string;
  credentials?: { accessKeyId: string; secretAccessKey: string };
}

export async function connect({
  url,
  region,
  endpoint,
  credentials,
}: SqsSettings): Promise<RestoringBroker<SqsOriginal>> {
  const settings = {
    region,
    endpoint,
    credentials,
    requestHandler: { connectionTimeout: 10_000, requestTimeout: 30_000, throwOnRequestTimeout: true },
  };
  const sqs = new SQS(settings);
  // A retry after a lost answer would send the message twice.
  const sender = new SQS({ ...settings, maxAttempts: 1 });
  const inspect = async (): Promise<Inspection> => {
    const { Attributes } = await sqs.getQueueAttributes({
      QueueUrl: url,
      AttributeNames: ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"],
    });
    return {
      depth: Number(Attributes?.ApproximateNumberOfMessages),
      harm: "SQS counts a read as a delivery",
      shared: Number(Attributes?.ApproximateNumberOfMessagesNotVisible) > 0 || undefined,
    };
  };

  async function send(
    QueueUrl: string,
    original: SqsOriginal,
    addedHeaders: Record<string, string>,
  ): Promise<string | undefined> {
    const { Body, MessageId, Attributes = {}, MessageAttributes = {} } = original;
    const kept = Object.entries(MessageAttributes).filter(
      ([name]) => name !== GOODPUT_HEADERS.fingerprint && !(name in addedHeaders),
    );
    const added = Object.entries(addedHeaders).map(([name, StringValue]) => [
      name,
      { DataType: "String", StringValue },
    ]);
    const { AWSTraceHeader, MessageGroupId } = Attributes;
    try {
      const sent = await sender.sendMessage({
        QueueUrl,
        MessageBody: Body,
        MessageAttributes: Object.fromEntries([...kept, ...added].slice(0, MOST_ATTRIBUTES)),
        MessageSystemAttributes: AWSTraceHeader
          ? { AWSTraceHeader: { DataType: "String", StringValue: AWSTraceHeader } }
          : undefined,
        MessageGroupId,
        // With the message's first deduplication id, a FIFO queue might drop the message and still confirm it.
        MessageDeduplicationId: QueueUrl.endsWith(".fifo") ? `goodput-${MessageId}-${Date.now()}` : undefined,
      });
      return sent.MessageId;
    } catch (error) {
      throw error instanceof SQSServiceException && error.$fault === "client" ? new NotSentError(error.message) : error;
    }
  }

  return {
    inspect,
    async open(_, stop) {
      const handles = new WeakMap<object, string | undefined>();
      // The depth is approximate, so allow for more. A limit is needed because new dead letters could keep a drain
      // going for ever.
      let wanted = 2 * (await inspect()).depth + BATCH * CALLS_AT_ONCE;
      const receive = (WaitTimeSeconds: number) =>
        sqs.receiveMessage({
          QueueUrl: url,
          MaxNumberOfMessages: BATCH,
          WaitTimeSeconds,
          VisibilityTimeout: HIDDEN_SECONDS,
          MessageSystemAttributeNames: ["All"],
          MessageAttributeNames: ["All"],
        });
      return {
        async read() {
          if (wanted <= 0 || stop?.aborted) return [];
          const quick = await Promise.all(Array.from({ length: CALLS_AT_ONCE }, () => receive(0)));
          // A short poll asks only some servers, and may find nothing although the queue is not empty.
          const answers = quick.some(({ Messages }) => Messages?.length) ? quick : [await receive(2)];
          // SQS may deliver one message twice.
          const received = new Map(
            answers.flatMap(({ Messages = [] }) => Messages).map((each) => [each.MessageId, each]),
          );
          wanted -= received.size;
          return Array.from(received.values(), ({ ReceiptHandle, ...original }) => {
            handles.set(original, ReceiptHandle);
            return { message: readSqsMessage(original), original };
          });
        },
        async remove(messages) {
          const entries = messages.map(({ original }, at) => ({
            Id: String(at),
            ReceiptHandle: handles.get(original),
          }));
          const calls = Array.from({ length: Math.ceil(entries.length / BATCH) }, () =>
            sqs.deleteMessageBatch({ QueueUrl: url, Entries: entries.splice(0, BATCH) }),
          );
          const [failed] = (await Promise.all(calls)).flatMap(({ Failed = [] }) => Failed);
          if (failed) throw new Error(`a message could not be deleted: ${failed.Message ?? failed.Code}`);
        },
        close: async () => {},
      };
    },
    // A dead-letter queue is always in the same account and region as its source queue.
    publish: (queue, original, addedHeaders) =>
      send(
        url.replace(/[^/]+$/, () => queue),
        original,
        addedHeaders,
      ),
    restore: (original, fingerprint) => send(url, original, { [GOODPUT_HEADERS.fingerprint]: fingerprint }),
    async close() {
      sqs.destroy();
      sender.destroy();
    },
  };
}
