// The reasons for which a replay leaves a message out, and how they are counted. A reason is stored as its text.
import { groupBy, sum } from "../../collections";
import type { DeadLetterReader, Verdict } from "../../store/dead-letters/store";
import { toIds } from "../records";

export const COPY_REASON = "it is a copy of another that is sent";
export const GONE_REASON = "the broker no longer has it";
export const NOT_KEPT_REASON = "its original is no longer kept";
const HELD_REASON = "it would overtake an earlier message of its group";
const BLOCKERS_SHOWN = 10;

export const heldReason = (blocker: number): string => `${HELD_REASON}: #${blocker}`;

/** Removes the part of a reason that differs from one group to the next. */
export const generaliseReason = (why: string): string => (why.startsWith(HELD_REASON) ? HELD_REASON : why);

export interface ReasonCount {
  why: string;
  count: number;
}

/** The dead letters that hold back later messages of their groups. */
export interface Blockers {
  count: number;
  /** Those that hold back the most messages, with their current verdicts. */
  largest: { id: number; verdict: Verdict; holds: number }[];
}

const addUp = (counts: ReasonCount[], toReason: (why: string) => string): ReasonCount[] =>
  Array.from(
    groupBy(counts, ({ why }) => toReason(why)),
    ([why, own]) => ({ why, count: sum(own.map(({ count }) => count)) }),
  ).sort((a, b) => b.count - a.count);

/** Returns the most common reason first. */
export const countReasons = (counts: ReasonCount[]): ReasonCount[] => addUp(counts, generaliseReason);

export async function countBlockers(reader: DeadLetterReader, counts: ReasonCount[]): Promise<Blockers> {
  const held = counts.filter(({ why }) => why.startsWith(HELD_REASON));
  const all = addUp(held, (why) => why).map(({ why, count }) => ({ id: Number(why.split("#")[1]), holds: count }));
  const largest = all.slice(0, BLOCKERS_SHOWN);
  const verdicts = new Map((await reader.letters(toIds(largest))).map(({ id, verdict }) => [id, verdict]));
  return {
    count: all.length,
    largest: largest.map((blocker) => ({ ...blocker, verdict: verdicts.get(blocker.id) ?? "unknown" })),
  };
}
