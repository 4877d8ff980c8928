import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import kafkajs, { type Batch, type Kafka, type KafkaMessage, type SASLOptions } from "kafkajs";
import { type Broker, type BrokerMessage, NotSentError, type QueueReader } from "../broker";
import { readKafkaMessage } from "../formats/kafka";
import { isFailureHeader } from "../frameworks";

type KafkaOriginal = Pick<KafkaMessage, "key" | "value" | "headers">;
/** For each partition, the first offset to read and the offset after the last one. */
type Offsets = Map<number, [from: bigint, to: bigint]>;

function toBrokerMessage(
  { topic, partition }: Batch,
  { key, value, headers = {}, offset, timestamp }: KafkaMessage,
): BrokerMessage<KafkaOriginal> {
  const pairs = Object.entries(headers).flatMap(([name, values]) =>
    [values ?? []].flat().map((each): [string, Buffer] => [name, Buffer.from(each)]),
  );
  return {
    message: readKafkaMessage({
      topic,
      partition,
      offset,
      timestamp,
      headers: pairs,
      key,
      body: value ?? Buffer.alloc(0),
    }),
    original: { key, value, headers },
  };
}

/** Reads in a new consumer group that commits nothing, so that no application's offset moves. */
async function openReader(kafka: Kafka, topic: string, wanted: Offsets): Promise<QueueReader<KafkaOriginal>> {
  const remaining = new Map([...wanted].filter(([, [from, to]]) => from < to));
  if (remaining.size === 0) return { read: async () => [], remove: async () => {}, close: async () => {} };
  const consumer = kafka.consumer({
    groupId: `goodput-${randomUUID()}`,
    allowAutoTopicCreation: false,
    maxWaitTimeInMs: 200,
    retry: { retries: 2, restartOnFailure: async () => false },
  });
  const topicPartitions = [{ topic }];
  const batches = new Readable({ objectMode: true, highWaterMark: 1, read: () => consumer.resume(topicPartitions) });
  const iterator = batches.on("error", () => {})[Symbol.asyncIterator]();
  consumer.on(consumer.events.CRASH, ({ payload }) => batches.destroy(payload.error));
  // A partition may end in a transaction marker, which `eachBatch` never sees as a record.
  consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload: { partition, lastOffset } }) => {
    if (
      BigInt(lastOffset) + 1n >= (remaining.get(partition)?.[1] ?? 0n) &&
      remaining.delete(partition) &&
      remaining.size === 0
    )
      batches.push(null);
  });
  try {
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      async eachBatch({ batch }) {
        const [from, to] = remaining.get(batch.partition) ?? [0n, 0n];
        const records = batch.messages.filter(({ offset }) => BigInt(offset) >= from && BigInt(offset) < to);
        if (records.length > 0 && !batches.push(records.map((record) => toBrokerMessage(batch, record))))
          consumer.pause(topicPartitions);
      },
    });
    for (const [partition, [from]] of remaining)
      if (from > 0n) consumer.seek({ topic, partition, offset: String(from) });
  } catch (error) {
    await consumer.disconnect();
    throw error;
  }
  return {
    read: async () => (await iterator.next()).value ?? [],
    remove: async () => {},
    close: () => consumer.disconnect(),
  };
}

interface KafkaSettings {
  brokers: string[];
  queue: string;
  tls: boolean;
  sasl?: { mechanism: string; username: string; password: string };
}

export async function connect({ brokers, queue: topic, tls, sasl }: KafkaSettings): Promise<Broker<KafkaOriginal>> {
  const { Kafka: Client, logLevel, Partitioners } = kafkajs;
  const kafka = new Client({
    clientId: "goodput",
    brokers,
    ssl: tls,
    sasl: sasl as SASLOptions | undefined,
    logLevel: logLevel.NOTHING,
    retry: { retries: 2 },
  });
  const admin = kafka.admin();
  // A retry after a lost confirmation would send the record twice.
  const producer = kafka.producer({
    allowAutoTopicCreation: false,
    createPartitioner: Partitioners.DefaultPartitioner,
    retry: { retries: 0 },
  });
  await admin.connect();
  const readOffsets = async (): Promise<Offsets> =>
    new Map(
      (await admin.fetchTopicOffsets(topic)).map(({ partition, low, high }) => [
        partition,
        [BigInt(low), BigInt(high)],
      ]),
    );
  let polled: Offsets = new Map();
  let producing: Promise<void> | undefined;

  return {
    incremental: true,
    inspect: async () => ({
      depth: Number([...(await readOffsets()).values()].reduce((total, [from, to]) => total + to - from, 0n)),
    }),
    async open(purpose) {
      const all = await readOffsets();
      if (purpose !== "poll") return openReader(kafka, topic, all);
      const fresh = Array.from(all, ([partition, [from, to]]) => {
        const reached = polled.get(partition)?.[1] ?? from;
        return [partition, [reached > from && reached <= to ? reached : from, to]] as [number, [bigint, bigint]];
      });
      const reader = await openReader(kafka, topic, new Map(fresh));
      const read = async (): ReturnType<typeof reader.read> => {
        const messages = await reader.read();
        if (messages.length === 0) polled = all;
        return messages;
      };
      return { ...reader, read };
    },
    async publish(target, { key, value, headers = {} }, addedHeaders) {
      producing ??= producer.connect();
      await producing.catch((error: Error) => Promise.reject(new NotSentError(error.message)));
      const kept = Object.fromEntries(Object.entries(headers).filter(([name]) => !isFailureHeader(name)));
      const [receipt] = await producer.send({
        topic: target,
        acks: -1,
        messages: [{ key, value, headers: { ...kept, ...addedHeaders } }],
      });
      return receipt && `${receipt.partition}:${receipt.baseOffset}`;
    },
    async close() {
      await Promise.allSettled([admin.disconnect(), producer.disconnect()]);
    },
  };
}
