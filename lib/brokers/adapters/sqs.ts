import { type Message as Received, SQS } from "@aws-sdk/client-sqs";
import type { BrokerMessage, Inspection, QueueReader, RestoringBroker } from "../broker";
import { readSqsMessage } from "../formats/sqs";
import { GOODPUT_HEADERS } from "../message";
import { hashIfFull, isFifo, type SqsOriginal, send } from "./sqs-send";

/** The most messages that one call can receive or delete. */
const BATCH = 10;
const CALLS_AT_ONCE = 10;
const HIDDEN_SECONDS = 120;
const LONG_POLL_SECONDS = 2;

function toBrokerMessage(url: string, original: SqsOriginal): BrokerMessage<SqsOriginal> {
  const message = readSqsMessage(original);
  // A standard queue uses a message's group only to share out deliveries fairly, and keeps no order.
  return { message: isFifo(url) ? message : { ...message, order: undefined }, original };
}

function createReader(
  sqs: SQS,
  url: string,
  inspect: () => Promise<Inspection>,
  { depth, shared }: Inspection,
  stop: AbortSignal | undefined,
): QueueReader<SqsOriginal> {
  const handles = new Map<SqsOriginal, string | undefined>();
  // The depth is approximate, so allow for more. A limit is needed because new dead letters could keep a drain going
  // for ever.
  let wanted = 2 * depth + BATCH * CALLS_AT_ONCE;
  const patientUntil = Date.now() + (HIDDEN_SECONDS + 2 * LONG_POLL_SECONDS) * 1000;
  const receive = async (WaitTimeSeconds: number): Promise<Received[]> => {
    const { Messages = [] } = await sqs.receiveMessage({
      QueueUrl: url,
      MaxNumberOfMessages: BATCH,
      WaitTimeSeconds,
      VisibilityTimeout: HIDDEN_SECONDS,
      MessageSystemAttributeNames: ["All"],
      MessageAttributeNames: ["All"],
    });
    return Messages;
  };

  /**
   * A FIFO queue gives no more of a group while some of the group is in flight. An empty answer then does not mean an
   * empty queue, so this waits for as long as an interrupted drain would keep its messages hidden.
   */
  async function receiveOrEnd(): Promise<Received[]> {
    for (;;) {
      const received = await receive(LONG_POLL_SECONDS);
      if (received.length > 0 || !isFifo(url) || !shared || stop?.aborted) return received;
      if ((await inspect()).depth === 0) return [];
      if (Date.now() > patientUntil)
        throw new Error("another reader is holding a message, and SQS gives no more of its group until it lets go");
    }
  }

  function releaseHandles(originals: SqsOriginal[]): { Id: string; ReceiptHandle: string | undefined }[][] {
    const entries = originals.map((original, at) => ({ Id: String(at), ReceiptHandle: handles.get(original) }));
    for (const original of originals) handles.delete(original);
    return Array.from({ length: Math.ceil(entries.length / BATCH) }, () => entries.splice(0, BATCH));
  }

  return {
    async read() {
      if (wanted <= 0 || stop?.aborted) return [];
      const quick = (await Promise.all(Array.from({ length: CALLS_AT_ONCE }, () => receive(0)))).flat();
      // A short poll asks only some servers, and may find nothing although the queue is not empty.
      const all = quick.length > 0 ? quick : await receiveOrEnd();
      // SQS may deliver one message twice.
      const received = new Map(all.map((each) => [each.MessageId, each]));
      wanted -= received.size;
      return Array.from(received.values(), ({ ReceiptHandle, ...original }) => {
        handles.set(original, ReceiptHandle);
        return toBrokerMessage(url, original);
      });
    },
    async remove(messages) {
      const calls = releaseHandles(messages.map(({ original }) => original)).map((Entries) =>
        sqs.deleteMessageBatch({ QueueUrl: url, Entries }),
      );
      const [failed] = (await Promise.all(calls)).flatMap(({ Failed = [] }) => Failed);
      if (failed) throw new Error(`a message could not be deleted: ${failed.Message ?? failed.Code}`);
    },
    // If these calls fail, the messages become visible when their timeout ends.
    async close() {
      await Promise.allSettled(
        releaseHandles([...handles.keys()]).map((entries) =>
          sqs.changeMessageVisibilityBatch({
            QueueUrl: url,
            Entries: entries.map((entry) => ({ ...entry, VisibilityTimeout: 0 })),
          }),
        ),
      );
    },
  };
}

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
  let largestBytes = Infinity;
  const inspect = async (): Promise<Inspection> => {
    const { Attributes } = await sqs.getQueueAttributes({
      QueueUrl: url,
      AttributeNames: ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible", "MaximumMessageSize"],
    });
    largestBytes = Number(Attributes?.MaximumMessageSize);
    return {
      depth: Number(Attributes?.ApproximateNumberOfMessages),
      harm: "SQS counts a read as a delivery",
      shared: Number(Attributes?.ApproximateNumberOfMessagesNotVisible) > 0 || undefined,
    };
  };

  return {
    ordersGroups: isFifo(url),
    inspect,
    open: async (_, stop) => createReader(sqs, url, inspect, await inspect(), stop),
    // A dead-letter queue is always in the same account and region as its source queue.
    publish: (queue, original, addedHeaders) =>
      send(
        sender,
        url.replace(/[^/]+$/, () => queue),
        original,
        addedHeaders,
      ),
    restore: (original, fingerprint) => send(sender, url, original, { [GOODPUT_HEADERS.fingerprint]: fingerprint }),
    hashIfFull: (original) => hashIfFull(original, largestBytes),
    readOriginal: isFifo(url) ? (original) => toBrokerMessage(url, original) : undefined,
    async close() {
      sqs.destroy();
      sender.destroy();
    },
  };
}
