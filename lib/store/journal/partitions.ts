// Writes and reads the journal across all partitions.

import { groupBy } from "../../collections";
import { type Batch, joinBatches } from "../../spans/packed";
import { repack } from "../../spans/repack";
import { partitionForHash, traceHash } from "../hashes";
import type { Range } from "../ranges";
import { packBlocks } from "./blocks";
import type { Block, JournalPartition } from "./journal";

const BLOCKS_PER_READ = 32;

type WithJournals = { partitions: { journal: JournalPartition }[] };

const getJournal = ({ partitions }: WithJournals, index: number): JournalPartition =>
  partitions[index]?.journal as JournalPartition;

/** All the spans of a trace go to the journal of the partition that counts the trace. */
function splitByPartition({ partitions: { length } }: WithJournals, batches: Batch[]): Map<number, Batch[]> {
  if (length === 1) return new Map([[0, batches]]);
  let last = { traceId: "", partition: 0 };
  return repack(joinBatches(batches), ({ traceId }) => {
    if (traceId !== last.traceId) last = { traceId, partition: partitionForHash(traceHash(traceId), length) };
    return last.partition;
  });
}

/**
 * Resolves once all the spans are synced. After a failure, some partitions may have stored their part. Those spans
 * still count only once if they are sent again.
 */
export async function appendToJournal(store: WithJournals, batches: Batch[], receivedAt: number): Promise<void> {
  const appended = Array.from(splitByPartition(store, batches), ([partition, own]) =>
    getJournal(store, partition).append(packBlocks(own, receivedAt)),
  );
  await Promise.allSettled(appended);
  await Promise.all(appended);
}

/** Yields each block that holds the spans of some of the items, together with those items. */
export async function* readBlocksHolding<T extends { traceId: string }>(
  store: WithJournals,
  items: T[],
  getPosition: (item: T) => number,
): AsyncIterable<[Block, T[]]> {
  const { length } = store.partitions;
  for (const [partition, own] of groupBy(items, ({ traceId }) =>
    length > 1 ? partitionForHash(traceHash(traceId), length) : 0,
  )) {
    const byPosition = groupBy(own, getPosition);
    for (const positions = [...byPosition.keys()].sort((a, b) => a - b); positions.length > 0; )
      for (const block of await getJournal(store, partition).at(positions.splice(0, BLOCKS_PER_READ)))
        yield [block, byPosition.get(block.position) as T[]];
  }
}

/** Returns a function that reads the block, for each block whose spans may overlap `range`, newest first. */
export async function findBlocksOverlapping(
  { partitions }: WithJournals,
  range: Range,
): Promise<(() => Promise<Block[]>)[]> {
  const found = await Promise.all(
    partitions.map(async ({ journal }) =>
      (await journal.overlapping(range)).map(([position, end]) => ({ journal, position, end })),
    ),
  );
  return found
    .flat()
    .sort((a, b) => b.end - a.end)
    .map(
      ({ journal, position }) =>
        () =>
          journal.at([position]),
    );
}

/** Reads a time from each partition's journal, and returns the latest. */
export const readLatestAcrossPartitions = async (
  { partitions }: WithJournals,
  readTime: (journal: JournalPartition) => Promise<number>,
): Promise<number> => Math.max(...(await Promise.all(partitions.map(({ journal }) => readTime(journal)))));
