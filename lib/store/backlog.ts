import type { Store } from "./store";

export interface Standing {
  revision: number;
  spans: number;
  setAside: number;
  /** The weight of the blocks that arrived since accounting last caught up. */
  lag: number;
  /** How far along the journal the slowest accountant is. */
  position: number;
  /** The weight of the older blocks that a rebuild has yet to reach. */
  rebuilding: number;
  /** All that is still to be done, resolutions, notices and passed deadlines included. 0 when every answer is complete. */
  backlog: number;
}

/** `now` is epoch microseconds. With `only`, the backlog is what that partition's accountant has to do. */
export async function standingOf({ journal, partitions }: Store, now: number, only?: number): Promise<Standing> {
  const end = await journal.end();
  const standing: Standing = { revision: 0, spans: 0, setAside: 0, lag: 0, position: 0, rebuilding: 0, backlog: 0 };
  const heard = new Map<number, number[]>();
  for (const [index, partition] of partitions.entries()) {
    if (only !== undefined && only !== index) continue;
    const { progress, expiring } = await partition.read(async (reader) => ({
      progress: await reader.progress(),
      expiring: await reader.expiring(now, 1),
    }));
    heard.set(index, progress.heard);
    standing.revision += progress.revision;
    standing.spans += progress.spans;
    standing.setAside += progress.setAside;
    standing.lag = Math.max(standing.lag, end - progress.position);
    standing.rebuilding = Math.max(standing.rebuilding, progress.backfill);
    standing.backlog += expiring.length + (await journal.resolutionsAfter(progress.resolution, 1)).length;
  }
  // Notices are counted last, so that none sent by the work seen above can be missed.
  for (const [index, from] of heard) {
    for (const [sender, partition] of partitions.entries()) {
      if (sender !== index)
        standing.backlog += (await partition.read((reader) => reader.notices(index, from[sender] as number, 1))).length;
    }
  }
  standing.position = end - standing.lag;
  standing.backlog += standing.lag + standing.rebuilding;
  return standing;
}
