// The sentences that both the pages and the commands use for replays.
import { plural } from "../../format";
import type { ReplayDetail } from "./plan";

/** Returns a warning if the plan would repeat work that is already done. */
export function repeatSentence({ replay, verdicts: { already_done: count } }: ReplayDetail): string | null {
  if (replay.state !== "planned" || count === 0) return null;
  return `The work of ${plural(count, "message")} is already done. This replay would do it again.`;
}

/** Describes the messages that are not known to be done, once a replay has stopped following them. */
export function keptSentence({ replay, kept }: ReplayDetail): string | null {
  if (replay.state === "running" || kept === 0) return null;
  const originals = kept === 1 ? "Its original is" : "Their originals are";
  return `${plural(kept, "message")} that it sent ${kept === 1 ? "is" : "are"} not known to be done. ${originals} kept here, encrypted.`;
}

export const replayedSentence = (count: number): string =>
  `${plural(count, "replayed message is", "replayed messages are")} not known to be done`;
