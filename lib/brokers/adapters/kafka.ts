import type { Broker, BrokerMessage, ReadPurpose } from "../broker";
import { Cluster, type ClusterSettings, describeError, type Topic } from "./kafka-cluster";
import { Publisher } from "./kafka-publisher";
import { type FetchedRange, listRanges, type OffsetRange, readRanges } from "./kafka-reader";
import { type KafkaOriginal, toBrokerMessage, toOutgoingRecord } from "./kafka-record";

const LARGEST_READ = 1000;

const later = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** What the polls have found in one partition. */
class PolledPartition {
  /** The offset at which the next poll begins. */
  next = 0n;
  /** The offsets that hold no record. */
  #gaps: OffsetRange[] = [];

  add({ from, to, records }: FetchedRange): void {
    let expected = from;
    for (const { offset } of [...records, { offset: to }]) {
      if (offset > expected) this.#gaps.push({ from: expected, to: offset });
      expected = offset + 1n;
    }
    this.next = to;
  }

  /** An offset that has not been polled counts as a record. */
  countRecords({ from, to }: OffsetRange): number {
    this.#gaps = this.#gaps.filter((gap) => gap.to > from);
    return Number(this.#gaps.reduce((left, gap) => left - (gap.to - later(gap.from, from)), to - from));
  }
}

export async function connect(settings: ClusterSettings & { queue: string }): Promise<Broker<KafkaOriginal>> {
  const { queue } = settings;
  const cluster = new Cluster(settings);
  const publisher = new Publisher(cluster);
  let polled = { topicId: "", partitions: [] as PolledPartition[] };

  function explain(error: unknown): never {
    throw new Error(`${queue} cannot be read: ${describeError(error)}`);
  }

  /** Forgets what was polled in a topic that was created again, or in a partition that has lost its newest records. */
  async function listPartitions(): Promise<{ topic: Topic; ranges: OffsetRange[]; partitions: PolledPartition[] }> {
    const { topic, ranges } = await listRanges(cluster, queue);
    const known = polled.topicId === topic.id ? polled.partitions : [];
    const partitions = ranges.map(({ to }, at) =>
      known[at] && known[at].next <= to ? known[at] : new PolledPartition(),
    );
    polled = { topicId: topic.id, partitions };
    return { topic, ranges, partitions };
  }

  async function* readMessages(purpose: ReadPurpose): AsyncGenerator<BrokerMessage<KafkaOriginal>[], undefined> {
    const { topic, ranges, partitions } = await listPartitions();
    const unpolled = ranges.map(({ from, to }, at) => ({ from: later(from, partitions[at]?.next ?? from), to }));
    for await (const fetched of readRanges(cluster, topic, purpose === "poll" ? unpolled : ranges)) {
      const { partition, records } = fetched;
      for (let at = 0; at < records.length; at += LARGEST_READ)
        yield records.slice(at, at + LARGEST_READ).map((record) => toBrokerMessage(queue, partition, record));
      // The caller asks for more only after it has stored these records.
      if (purpose === "poll") partitions[partition]?.add(fetched);
    }
  }

  return {
    incremental: true,
    async inspect() {
      const { ranges, partitions } = await listPartitions().catch(explain);
      return { depth: partitions.reduce((total, each, at) => total + each.countRecords(ranges[at] as OffsetRange), 0) };
    },
    async open(purpose) {
      const batches = readMessages(purpose);
      return {
        read: async () => (await batches.next().catch(explain)).value ?? [],
        remove: async () => {},
        close: async () => void (await batches.return(undefined)),
      };
    },
    publish: (target, original, addedHeaders) => publisher.publish(toOutgoingRecord(target, original, addedHeaders)),
    close: () => cluster.close(),
  };
}
