// Reads the committed records of a topic straight from its partitions, in no consumer group.
import { setTimeout } from "node:timers/promises";
import {
  FetchIsolationLevels,
  type fetchV17,
  IS_CONTROL,
  IS_TRANSACTIONAL,
  ListOffsetTimestamps,
  type RecordsBatch,
} from "@platformatic/kafka";
import { type Cluster, findBrokerError, NoLeaderError, retry, type Topic } from "./kafka-cluster";
import type { StoredRecord } from "./kafka-record";

/** The offsets from `from` up to, but not including, `to`. */
export interface OffsetRange {
  from: bigint;
  to: bigint;
}

/** What one fetch found. Each offset of the range that has no record was aborted, compacted away, or is a marker. */
export interface FetchedRange extends OffsetRange {
  partition: number;
  records: StoredRecord[];
}

/** A broker still returns a batch that is larger than this. */
const FETCH_BYTES = 512 * 1024;
const IS_LOG_APPEND_TIME = 1 << 3;
const ABORT_MARKER = 0;
/** The protocol's value for a replica id or an epoch that a client does not give. */
const NONE = -1;

async function findOffset(cluster: Cluster, topic: Topic, partition: number, timestamp: bigint): Promise<bigint> {
  const { api, leader } = await cluster.prepare("ListOffsets", topic, partition);
  const { topics } = await api.async(leader, NONE, FetchIsolationLevels.READ_COMMITTED, [
    { name: topic.name, partitions: [{ partitionIndex: partition, currentLeaderEpoch: NONE, timestamp }] },
  ]);
  return topics[0]?.partitions[0]?.offset as bigint;
}

/** Returns the offsets that can be read in each partition. They end where the oldest open transaction begins. */
export function listRanges(cluster: Cluster, name: string): Promise<{ topic: Topic; ranges: OffsetRange[] }> {
  return retry(async () => {
    const topic = await cluster.findTopic(name);
    const ranges = topic.leaders.map(async (_, partition) => ({
      from: await findOffset(cluster, topic, partition, ListOffsetTimestamps.EARLIEST),
      to: await findOffset(cluster, topic, partition, ListOffsetTimestamps.LATEST),
    }));
    return { topic, ranges: await Promise.all(ranges) };
  });
}

const findEnd = ({ firstOffset, lastOffsetDelta }: RecordsBatch): bigint => firstOffset + BigInt(lastOffsetDelta + 1);

/** A broker returns aborted batches too, and says at which offset each aborted transaction began. */
function listCommittedBatches({ records, abortedTransactions }: fetchV17.FetchResponsePartition): RecordsBatch[] {
  const ahead = (abortedTransactions ?? []).toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  const abortedProducers = new Set<bigint>();
  return (records ?? []).filter((batch) => {
    for (let next = ahead.at(-1); next && next.firstOffset < findEnd(batch); next = ahead.at(-1)) {
      abortedProducers.add(next.producerId);
      ahead.pop();
    }
    if (batch.attributes & IS_CONTROL) {
      if (batch.records[0]?.key?.readInt16BE(2) === ABORT_MARKER) abortedProducers.delete(batch.producerId);
      return false;
    }
    return !(batch.attributes & IS_TRANSACTIONAL && abortedProducers.has(batch.producerId));
  });
}

function listRecords(batch: RecordsBatch): StoredRecord[] {
  return batch.records.map(({ offsetDelta, timestampDelta, key, value, headers }) => ({
    offset: batch.firstOffset + BigInt(offsetDelta),
    timestamp: batch.attributes & IS_LOG_APPEND_TIME ? batch.maxTimestamp : batch.firstTimestamp + timestampDelta,
    key,
    value,
    headers: headers as StoredRecord["headers"],
  }));
}

async function fetchPartition(
  cluster: Cluster,
  topic: Topic,
  partition: number,
  fetchOffset: bigint,
): Promise<fetchV17.FetchResponsePartition> {
  const { api, leader } = await cluster.prepare("Fetch", topic, partition);
  const wanted = {
    topicId: api.version < 13 ? topic.name : topic.id,
    partitions: [
      { partition, fetchOffset, partitionMaxBytes: FETCH_BYTES, currentLeaderEpoch: NONE, lastFetchedEpoch: NONE },
    ],
  };
  const { READ_COMMITTED } = FetchIsolationLevels;
  for (;;) {
    const answer = await api.async(leader, 0, 0, FETCH_BYTES, READ_COMMITTED, 0, NONE, [wanted], [], "");
    const found = answer.responses[0]?.partitions[0];
    if (found) return found;
    // A client that has passed its quota gets an empty answer.
    await setTimeout(Math.max(answer.throttleTimeMs, 100));
  }
}

/** Reads the beginning of a range. Returns undefined if the partition holds nothing more. */
async function fetchRange(
  cluster: Cluster,
  topic: Topic,
  partition: number,
  { from, to }: OffsetRange,
): Promise<FetchedRange | undefined> {
  let found: fetchV17.FetchResponsePartition;
  try {
    found = await fetchPartition(cluster, topic, partition, from);
  } catch (error) {
    if (findBrokerError(error)?.apiId !== "OFFSET_OUT_OF_RANGE") throw error;
    const start = await findOffset(cluster, topic, partition, ListOffsetTimestamps.EARLIEST);
    if (start <= from) throw error;
    // Retention has deleted these records since the reading began.
    return { partition, from, to: start, records: [] };
  }
  const last = found.records?.at(-1);
  if (!last) {
    // A new leader shows its newest records only after its followers have caught up.
    if (found.lastStableOffset < to) throw new NoLeaderError(topic.name, partition);
    return undefined;
  }
  const records = listCommittedBatches(found)
    .flatMap(listRecords)
    .filter(({ offset }) => offset >= from && offset < to);
  return { partition, from, to: findEnd(last) < to ? findEnd(last) : to, records };
}

/** Reads a range of each partition. The partitions take turns, so that a replay keeps all their consumers busy. */
export async function* readRanges(cluster: Cluster, topic: Topic, ranges: OffsetRange[]): AsyncIterable<FetchedRange> {
  const unread = new Map([...ranges.entries()].filter(([, { from, to }]) => from < to));
  let { leaders } = topic;
  while (unread.size > 0) {
    for (const [partition, range] of unread) {
      const fetched = await retry(async (isRetry) => {
        if (isRetry) ({ leaders } = await cluster.findTopic(topic.name));
        return fetchRange(cluster, { ...topic, leaders }, partition, range);
      });
      if (fetched && fetched.to < range.to) unread.set(partition, { from: fetched.to, to: range.to });
      else unread.delete(partition);
      if (fetched) yield fetched;
    }
  }
}
