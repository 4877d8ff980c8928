import { groupBy } from "../collections";
import { type Batch, joined } from "../spans/packed";
import { repacked } from "../spans/repack";
import { packBlocks } from "./blocks";
import { partitionOf, traceHash } from "./keys";
import type { Block, Lane, Range } from "./store";

const BLOCKS_PER_READ = 32;

type Laned = { partitions: { lane: Lane }[] };

const laneAt = ({ partitions }: Laned, index: number): Lane => partitions[index]?.lane as Lane;

/** A trace's spans all go to the lane of the partition that counts it. */
function byLane({ partitions: { length } }: Laned, batches: Batch[]): Map<number, Batch[]> {
  if (length === 1) return new Map([[0, batches]]);
  let last = { traceId: "", lane: 0 };
  return repacked(joined(batches), ({ traceId }) => {
    if (traceId !== last.traceId) last = { traceId, lane: partitionOf(traceHash(traceId), length) };
    return last.lane;
  });
}

/** Resolves once all are synced. After a failure some lanes may have their part, which counts once if it is sent again. */
export async function append(store: Laned, batches: Batch[], receivedAt: number): Promise<void> {
  const appended = Array.from(byLane(store, batches), ([lane, own]) =>
    laneAt(store, lane).append(packBlocks(own, receivedAt)),
  );
  await Promise.allSettled(appended);
  await Promise.all(appended);
}

/** Each block that holds the spans of some of these, with those. */
export async function* blocksOf<T extends { traceId: string }>(
  store: Laned,
  items: T[],
  positionOf: (item: T) => number,
): AsyncIterable<[Block, T[]]> {
  const { length } = store.partitions;
  for (const [lane, own] of groupBy(items, ({ traceId }) =>
    length > 1 ? partitionOf(traceHash(traceId), length) : 0,
  )) {
    const byPosition = groupBy(own, positionOf);
    for (const positions = [...byPosition.keys()]; positions.length > 0; )
      for (const block of await laneAt(store, lane).at(positions.splice(0, BLOCKS_PER_READ)))
        yield [block, byPosition.get(block.position) as T[]];
  }
}

/** For each block whose spans may overlap `range`, newest first, the way to read it. */
export async function blocksIn({ partitions }: Laned, range: Range): Promise<(() => Promise<Block[]>)[]> {
  const found = await Promise.all(
    partitions.map(async ({ lane }) =>
      (await lane.overlapping(range)).map(([position, end]) => ({ lane, position, end })),
    ),
  );
  return found
    .flat()
    .sort((a, b) => b.end - a.end)
    .map(
      ({ lane, position }) =>
        () =>
          lane.at([position]),
    );
}

/** The greatest of some time that each lane knows. */
export const latestIn = async ({ partitions }: Laned, ask: (lane: Lane) => Promise<number>): Promise<number> =>
  Math.max(...(await Promise.all(partitions.map(({ lane }) => ask(lane)))));
