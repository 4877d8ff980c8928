// The sentences that both the pages and the commands use for replays.
import { sum } from "../../collections";
import { formatCount, plural } from "../../format";
import type { ItemState, Replay } from "../../store/dead-letters/store";
import { ITEM_WORDS } from "../audit/words";
import type { ReplayDetail } from "./plan";
import type { Blockers } from "./reasons";

/** An unwatched replay does not expect to see its messages. */
export const itemWords = ({ unwatched }: Replay, state: ItemState): string =>
  unwatched && state === "sent" ? "sent" : ITEM_WORDS[state];

export const countPlanned = ({ counts }: ReplayDetail): number => sum(Object.values(counts)) - counts.skipped;

/** A watched replay's work ends when its messages are done. An unwatched replay's ends when they are sent. */
export function progressPhrase(detail: ReplayDetail): string {
  const { sent, done, died } = detail.counts;
  const [count, word] = detail.replay.unwatched ? [sent + done + died, "sent"] : [done, "done"];
  return `${formatCount(count)} of ${formatCount(countPlanned(detail))} ${word}`;
}

/** Says how a replay that is planned will begin. */
export const startSentence = ({ unwatched }: Replay): string =>
  unwatched
    ? "It sends at the cap from the start, and does not wait to see any message succeed. Each verdict is checked again as it is sent."
    : "A canary goes first, and each verdict is checked again as it is sent.";

export const blockersSentence = ({ count }: Blockers): string =>
  count === 1
    ? "1 earlier message holds back the rest of its group. Resolve it, discard it or include it, and then plan again."
    : `${formatCount(count)} earlier messages hold back the rest of their groups. Resolve them, discard them or include them, and then plan again.`;

/** Returns a warning if the plan would repeat work that is already done. */
export function repeatSentence({ replay, verdicts: { already_done: count } }: ReplayDetail): string | null {
  if (replay.state !== "planned" || count === 0) return null;
  return `The work of ${plural(count, "message")} is already done. This replay would do it again.`;
}

/** Describes the messages that are not known to be done, once a replay has stopped following them. */
export function keptSentence({ replay, kept }: ReplayDetail): string | null {
  if (replay.state === "running" || kept === 0) return null;
  const originals = kept === 1 ? "Its original is" : "Their originals are";
  if (replay.unwatched)
    return `Goodput is not watching the ${plural(kept, "message")} that it sent, so resolve ${kept === 1 ? "it" : "them"} once you know that the work is done. ${originals} kept here, encrypted.`;
  return `${plural(kept, "message")} that it sent ${kept === 1 ? "is" : "are"} not known to be done. ${originals} kept here, encrypted.`;
}

export const replayedSentence = (count: number): string =>
  `${plural(count, "replayed message is", "replayed messages are")} not known to be done`;
