// Running counts of dead letters, which change in the same commit as the dead letters themselves.
import { groupBy } from "../../collections";
import { type Count, type DeadLetter, type DeadLetterChange, type Facet, isOpen, PLACES, VERDICTS } from "./store";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;

/**
 * Returns the amounts by which these changes move each count. Only verdicts and hours of death are counted by cause.
 */
export function countChanges(changes: DeadLetterChange[]): (Count & { facet: Facet })[] {
  const movements: (Count & { facet: Facet })[] = [];
  const move = (letters: DeadLetter[], by: number): void => {
    for (const alike of groupBy(letters, ({ status, queue }) => status + queue).values()) {
      const { queue, status } = alike[0] as DeadLetter;
      const count = (facet: Facet, some: DeadLetter[], findAt: (letter: DeadLetter) => number, cause = 0): void => {
        for (const [at, { length }] of groupBy(some, findAt))
          movements.push({ facet, at, queue, status, cause, count: by * length });
      };
      count("place", alike, ({ place }) => PLACES.indexOf(place));
      count("diedMinute", alike, ({ deadAt }) => Math.floor(deadAt / MINUTE_MS));
      if (!isOpen(status)) count("closedHour", alike, ({ closedAt }) => Math.floor((closedAt as number) / HOUR_MS));
      for (const [cause, own] of groupBy(alike, (letter) => letter.cause)) {
        count("verdict", own, ({ verdict }) => VERDICTS.indexOf(verdict), cause);
        count("diedHour", own, ({ deadAt }) => Math.floor(deadAt / HOUR_MS), cause);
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
