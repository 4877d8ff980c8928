// Running counts of dead letters, which change in the same commit as the dead letters themselves.
import { groupBy } from "../../collections";
import {
  type Cause,
  type Count,
  type DeadLetter,
  type DeadLetterChange,
  type Facet,
  isOpen,
  isUndated,
  PLACES,
  VERDICTS,
} from "./store";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;

/** The facets that count dead letters by when they died or, if that is unknown, by when they were first seen. */
export const TIME_FACETS = {
  died: { hour: "diedHour", minute: "diedMinute" },
  seen: { hour: "seenHour", minute: "seenMinute" },
} as const;
export type TimeKind = keyof typeof TIME_FACETS;

/**
 * Returns the amounts by which these changes move each count. Places, minutes and closings are not counted by cause.
 * A removed dead letter is not counted at all.
 */
export function countChanges(changes: DeadLetterChange[], causes: Map<number, Cause>): (Count & { facet: Facet })[] {
  const movements: (Count & { facet: Facet })[] = [];
  const move = (letters: DeadLetter[], by: number): void => {
    const counted = letters.filter(({ removedAt }) => !removedAt);
    for (const alike of groupBy(counted, ({ status, queue }) => status + queue).values()) {
      const { queue, status } = alike[0] as DeadLetter;
      const count = (facet: Facet, some: DeadLetter[], findAt: (letter: DeadLetter) => number, cause = 0): void => {
        for (const [at, { length }] of groupBy(some, findAt))
          movements.push({ facet, at, queue, status, cause, count: by * length });
      };
      const splitByTimeKind = (some: DeadLetter[]) =>
        groupBy(some, (letter) => TIME_FACETS[isUndated(letter) ? "seen" : "died"]);
      count("place", alike, ({ place }) => PLACES.indexOf(place));
      for (const [{ minute }, own] of splitByTimeKind(alike))
        count(minute, own, ({ deadAt }) => Math.floor(deadAt / MINUTE_MS));
      if (!isOpen(status)) count("closedHour", alike, ({ closedAt }) => Math.floor((closedAt as number) / HOUR_MS));
      for (const [cause, own] of groupBy(alike, (letter) => letter.cause)) {
        count("verdict", own, ({ verdict }) => VERDICTS.indexOf(verdict), cause);
        for (const [{ hour }, some] of splitByTimeKind(own))
          count(hour, some, ({ deadAt }) => Math.floor(deadAt / HOUR_MS), cause);
        const fixed = causes.get(cause)?.fixed;
        const later = fixed ? own.filter(({ deadAt }) => deadAt > fixed.at) : [];
        count("afterFix", later, (letter) => Number(isUndated(letter)), cause);
      }
    }
  };
  move(
    changes.flatMap(({ before }) => before ?? []),
    -1,
  );
  move(
    changes.map(({ after }) => after),
    1,
  );
  return movements;
}
