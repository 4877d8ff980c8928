import { type Change, type Count, type DeadLetter, type Facet, PLACES, VERDICTS } from "./dead-letters";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;

/** Only deaths and verdicts are asked for by cause. */
function facetsOf({ verdict, place, deadAt, closedAt, cause }: DeadLetter): [Facet, at: number, cause: number][] {
  const periodsOf = (event: "died" | "closed", time: number, by: number): [Facet, number, number][] => [
    [`${event}Hour`, Math.floor(time / HOUR_MS), by],
    [`${event}Minute`, Math.floor(time / MINUTE_MS), by],
  ];
  return [
    ["verdict", VERDICTS.indexOf(verdict), cause],
    ["place", PLACES.indexOf(place), 0],
    ...periodsOf("died", deadAt, cause),
    ...(closedAt === null ? [] : periodsOf("closed", closedAt, 0)),
  ];
}

/** By how much some changes move each count. */
export function movementsOf(changes: Change[]): (Count & { facet: Facet })[] {
  const movements = new Map<string, Count & { facet: Facet }>();
  const move = (letter: DeadLetter, by: number): void => {
    const { queue, status } = letter;
    for (const [facet, at, cause] of facetsOf(letter)) {
      const key = `${facet} ${at} ${cause} ${status} ${queue}`;
      const known = movements.get(key);
      if (known) known.count += by;
      else movements.set(key, { facet, at, queue, status, cause, count: by });
    }
  };
  for (const { before, after } of changes) {
    if (before) move(before, -1);
    move(after, 1);
  }
  return [...movements.values()].filter(({ count }) => count !== 0);
}
