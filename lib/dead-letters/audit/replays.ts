import type { DeadLetterReader, Replay } from "../../store/dead-letters/store";

export interface ReplayList {
  replays: Replay[];
  /** The `before` of the next page. */
  next: number | null;
}

/** Returns a page of all the replays that were ever planned, newest first. */
export async function queryReplays(
  reader: DeadLetterReader,
  filter: { queue?: string; before?: number },
  limit: number,
): Promise<ReplayList> {
  const found = await reader.replays(filter, limit + 1);
  return { replays: found.slice(0, limit), next: found.length > limit ? (found[limit - 1] as Replay).id : null };
}
