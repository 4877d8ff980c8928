import { groupBy } from "../../collections";
import { type Batch, joined } from "../../spans/packed";
import { repacked } from "../../spans/repack";
import { partitionForHash, traceHash } from "../id-index/hashes";
import type { Range } from "../ranges";
import { packBlocks } from "./blocks";
import type { Block, JournalPartition } from "./journal";

const BLOCKS_PER_READ = 32;

type WithJournals = { partitions: { journal: JournalPartition }[] };

const journalAt = ({ partitions }: WithJournals, index: number): JournalPartition =>
  partitions[index]?.journal as JournalPartition;

/** A trace's spans all go to the lane of the partition that counts it. */
function byJournal({ partitions: { length } }: WithJournals, batches: Batch[]): Map<number, Batch[]> {
  if (length === 1) return new Map([[0, batches]]);
  let last = { traceId: "", journal: 0 };
  return repacked(joined(batches), ({ traceId }) => {
    if (traceId !== last.traceId) last = { traceId, journal: partitionForHash(traceHash(traceId), length) };
    return last.journal;
  });
}

/** Resolves once all are synced. After a failure some lanes may have their part, which counts once if it is sent again. */
export async function append(store: WithJournals, batches: Batch[], receivedAt: number): Promise<void> {
  const appended = Array.from(byJournal(store, batches), ([journal, own]) =>
    journalAt(store, journal).append(packBlocks(own, receivedAt)),
  );
  await Promise.allSettled(appended);
  await Promise.all(appended);
}

/** Each block that holds the spans of some of these, with those. */
export async function* readBlocksHolding<T extends { traceId: string }>(
  store: WithJournals,
  items: T[],
  positionOf: (item: T) => number,
): AsyncIterable<[Block, T[]]> {
  const { length } = store.partitions;
  for (const [journal, own] of groupBy(items, ({ traceId }) =>
    length > 1 ? partitionForHash(traceHash(traceId), length) : 0,
  )) {
    const byPosition = groupBy(own, positionOf);
    for (const positions = [...byPosition.keys()]; positions.length > 0; )
      for (const block of await journalAt(store, journal).at(positions.splice(0, BLOCKS_PER_READ)))
        yield [block, byPosition.get(block.position) as T[]];
  }
}

/** For each block whose spans may overlap `range`, newest first, the way to read it. */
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

/** The greatest of some time that each lane knows. */
export const latestAcrossPartitions = async (
  { partitions }: WithJournals,
  ask: (journal: JournalPartition) => Promise<number>,
): Promise<number> => Math.max(...(await Promise.all(partitions.map(({ journal }) => ask(journal)))));
