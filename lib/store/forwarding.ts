// The stored state of forwarding. Times are epoch milliseconds.
import { RecordKind, type RecordStore } from "./records";

/** Counts of spans since a destination was first used. */
export interface ForwardCounts {
  /** The spans that were read from the journal for this destination. */
  received: number;
  /** The spans that the destination accepted. */
  sent: number;
  /** The spans that the destination refused for good. */
  rejected: number;
  /** The spans that would have been sent without the cap. */
  capped: number;
  /** The spans that retention removed before they were sent. This is an estimate. */
  removed: number;
}

export interface ForwardProgress {
  /** The destination's name. */
  id: string;
  since: number;
  /** For each partition, the position of the last block that is dealt with. If null, `nextArrival` says where to go on. */
  positions: number[] | null;
  /** Every block that arrived before this time is dealt with. */
  nextArrival: number;
  counts: ForwardCounts;
  /** Why the destination is not taking spans at present. */
  failure: { since: number; cause: string } | null;
  /** The spans that were rejected or removed in each recent minute, and the latest cause. */
  losses: { minute: number; spans: number; cause: string }[];
  /** When the cap last left spans out. */
  cappedAt: number | null;
}

export const FORWARD_PROGRESS = new RecordKind<ForwardProgress>("forwardProgress", () => 0);

/** Call this when the blocks of the journal have got new positions. */
export async function forgetForwardPositions(records: RecordStore): Promise<void> {
  const all = await FORWARD_PROGRESS.list(records);
  await records.commit(all.map((progress) => FORWARD_PROGRESS.put({ ...progress, positions: null })));
}
