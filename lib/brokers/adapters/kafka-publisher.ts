// Sends records in batches, in the order in which they were given. A batch that may have been written is never repeated.
import { setImmediate } from "node:timers/promises";
import { type MessageRecord, murmur2, ProduceAcks, type produceV11 } from "@platformatic/kafka";
import { groupBy } from "../../collections";
import { LeftOutError, NotSentError } from "../broker";
import { type Cluster, describeError, findBrokerError, retry, type Topic } from "./kafka-cluster";
import type { OutgoingRecord } from "./kafka-record";

/** The broker wrote nothing of the batch, because of a record in it or because of its size. */
const RECORD_REFUSALS = ["MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE", "INVALID_RECORD", "CORRUPT_MESSAGE"];

/**
 * The broker wrote nothing of the batch, and would refuse any other. NOT_LEADER_OR_FOLLOWER is not one of these,
 * because a broker also gives it if it wrote the batch and then lost its leadership.
 */
const PARTITION_REFUSALS = [
  "TOPIC_AUTHORIZATION_FAILED",
  "CLUSTER_AUTHORIZATION_FAILED",
  "UNKNOWN_TOPIC_OR_PARTITION",
  "INVALID_TOPIC_EXCEPTION",
  "NOT_ENOUGH_REPLICAS",
  "INVALID_REQUIRED_ACKS",
  "INVALID_TIMESTAMP",
  "UNSUPPORTED_FOR_MESSAGE_FORMAT",
  "UNSUPPORTED_COMPRESSION_TYPE",
  "POLICY_VIOLATION",
];

/** Half of what a topic accepts by default. */
const BATCH_BYTES = 512 * 1024;
/** How long the leader may wait for its replicas. The client waits 30 seconds for the answer. */
const REPLICATION_MS = 25_000;

interface Send {
  record: OutgoingRecord;
  resolve(id: string): void;
  reject(error: Error): void;
}

function splitIntoBatches(sends: Send[]): Send[][] {
  const batches: Send[][] = [];
  let room = 0;
  for (const send of sends) {
    const { key, value, headers } = send.record;
    const size = [key, value, ...headers.flat()].reduce((total, bytes) => total + (bytes?.length ?? 0) + 1, 0);
    if (size > room) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(send);
    room -= size;
  }
  return batches;
}

/** A record that has no partition to go back to goes where Java's producer would put it. */
function choosePartition({ originPartition, key }: OutgoingRecord, partitions: number, turn: number): number {
  if (originPartition !== undefined && originPartition >= 0 && originPartition < partitions) return originPartition;
  return (key ? murmur2(key) & 0x7fffffff : turn) % partitions;
}

const toNotSent = (topic: string, error: unknown): NotSentError =>
  new NotSentError(`nothing can be sent to ${topic}: ${describeError(error)}`);

export class Publisher {
  #waiting: Send[] = [];
  #isSending = false;
  /** Records with no key take the partitions in turn, one round of sends at a time. */
  #turn = 0;

  constructor(private readonly cluster: Cluster) {}

  /** Resolves with the record's partition and offset, once all the in-sync replicas have it. */
  publish(record: OutgoingRecord): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ record, resolve, reject });
      if (!this.#isSending) void this.#sendWaiting();
    });
  }

  async #sendWaiting(): Promise<void> {
    this.#isSending = true;
    // Let the caller give its other records first.
    await setImmediate();
    for (; this.#waiting.length > 0; this.#turn++) {
      const topics = groupBy(this.#waiting.splice(0), ({ record }) => record.topic);
      await Promise.all(Array.from(topics, ([name, sends]) => this.#sendToTopic(name, sends)));
    }
    this.#isSending = false;
  }

  async #sendToTopic(name: string, sends: Send[]): Promise<void> {
    let topic: Topic;
    try {
      // Asking each time finds a dead broker or a new leader before a record can be left in doubt.
      topic = await retry(() => this.cluster.findTopic(name));
    } catch (error) {
      return this.#giveUp(name, sends, toNotSent(name, error));
    }
    const partitions = groupBy(sends, ({ record }) => choosePartition(record, topic.leaders.length, this.#turn));
    await Promise.all(
      Array.from(partitions, async ([partition, own]) => {
        try {
          for (const batch of splitIntoBatches(own)) await this.#sendBatch(topic, partition, batch);
        } catch (error) {
          this.#giveUp(name, own, toNotSent(name, error));
        }
      }),
    );
  }

  /** Refuses the sends that have not ended, and those that wait behind them, so that none overtakes a failed one. */
  #giveUp(topic: string, sends: Send[], error: NotSentError): void {
    for (const { reject } of [...sends, ...this.#waiting.filter(({ record }) => record.topic === topic)]) reject(error);
    this.#waiting = this.#waiting.filter(({ record }) => record.topic !== topic);
  }

  /** Ends each send of the batch, or throws if the partition can take no more. */
  async #sendBatch(topic: Topic, partition: number, batch: Send[], compression?: "gzip"): Promise<void> {
    const { api, leader } = await this.cluster.prepare("Produce", topic, partition);
    // The client writes null as the protocol does, and a Map keeps repeated names because each is its own Buffer.
    const messages = batch.map(({ record: { key, value, headers } }) => ({
      topic: topic.name,
      partition,
      key,
      value,
      headers: new Map(headers.map(([name, bytes]) => [Buffer.from(name), bytes])),
    })) as MessageRecord[];
    try {
      const answer = await api.async(leader, ProduceAcks.ALL, REPLICATION_MS, messages, { compression });
      const first = (answer as produceV11.ProduceResponse).responses[0]?.partitionResponses[0]?.baseOffset as bigint;
      for (const [at, { resolve }] of batch.entries()) resolve(`${partition}:${first + BigInt(at)}`);
    } catch (error) {
      const refusal = findBrokerError(error)?.apiId;
      if (RECORD_REFUSALS.includes(refusal)) {
        if (batch.length > 1) {
          const half = batch.length >> 1;
          await this.#sendBatch(topic, partition, batch.slice(0, half));
          await this.#sendBatch(topic, partition, batch.slice(half));
        } else if (refusal === "MESSAGE_TOO_LARGE" && !compression) {
          // The limit is on the compressed size, so the record may have fitted only because its producer compressed it.
          await this.#sendBatch(topic, partition, batch, "gzip");
        } else batch[0]?.reject(new LeftOutError(`${topic.name} refused it: ${describeError(error)}`));
        return;
      }
      if (!PARTITION_REFUSALS.includes(refusal)) {
        const doubt = new Error(`${topic.name} did not confirm a record: ${describeError(error)}`);
        for (const { reject } of batch) reject(doubt);
      }
      throw error;
    }
  }
}
