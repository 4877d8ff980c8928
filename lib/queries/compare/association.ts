// Finds the values that bad attempts have more often than good attempts, by more than chance could give.

import { sum } from "../../collections";

/** In a sample where no value matters, some value is still reported at most this often. */
const FALSE_ALARM_RATE = 0.001;

/** The sampled attempts of one operation. */
export interface AttemptGroups<A> {
  bad: A[];
  good: A[];
}

/**
 * The attempts of one operation share a tenant, a connection and often a fate, so they are not independent. Each
 * operation therefore counts once, in one group. An operation with both kinds of attempt joins the smaller group.
 */
export function separateOperations<A>(operations: AttemptGroups<A>[]): AttemptGroups<A[]> {
  const groups: AttemptGroups<A[]> = { bad: [], good: [] };
  const mixed: AttemptGroups<A>[] = [];
  for (const each of operations) {
    if (each.bad.length > 0 && each.good.length > 0) mixed.push(each);
    else if (each.bad.length > 0) groups.bad.push(each.bad);
    else if (each.good.length > 0) groups.good.push(each.good);
  }
  for (const each of mixed) {
    const smaller = groups.bad.length <= groups.good.length ? "bad" : "good";
    groups[smaller].push(each[smaller]);
  }
  return groups;
}

/** Counts the operations that have each value. An operation counts by the share of its attempts that have the value. */
export function countOperationsByValue<A>(
  operations: A[][],
  listValues: (attempt: A) => Iterable<string>,
): Map<string, number> {
  const counts = new Map<string, number>();
  for (const attempts of operations)
    for (const attempt of attempts)
      for (const value of listValues(attempt)) counts.set(value, (counts.get(value) ?? 0) + 1 / attempts.length);
  return counts;
}

/**
 * Returns Fisher's exact test for two groups of these sizes. The test gives the chance that at least `inBad` of the
 * `holders` of a value are in the bad group.
 */
function makeExactTest(bad: number, good: number): (inBad: number, holders: number) => number {
  const logFactorials = [0];
  for (let n = 1; n <= bad + good; n++) logFactorials.push((logFactorials[n - 1] as number) + Math.log(n));
  const logChoose = (n: number, k: number): number =>
    (logFactorials[n] as number) - (logFactorials[k] as number) - (logFactorials[n - k] as number);
  return (inBad, holders) =>
    sum(
      Array.from({ length: Math.min(bad, holders) - inBad + 1 }, (_, more) =>
        Math.exp(
          logChoose(bad, inBad + more) + logChoose(good, holders - inBad - more) - logChoose(bad + good, holders),
        ),
      ),
    );
}

/** Shares such as three thirds may not add up to a whole number exactly. */
const ROUNDING = 1e-6;

/** `searches` is how many times the caller uses this function on one sample, because each use is another chance. */
export function findAssociatedValues<A>(
  { bad, good }: AttemptGroups<A[]>,
  listValues: (attempt: A) => Iterable<string>,
  searches = 1,
): Set<string> {
  const [inBad, inGood] = [countOperationsByValue(bad, listValues), countOperationsByValue(good, listValues)];
  const computeChance = makeExactTest(bad.length, good.length);
  const tried = [...new Set([...inBad.keys(), ...inGood.keys()])]
    .map((value) => {
      // Both counts are rounded against the association.
      const hits = Math.floor((inBad.get(value) ?? 0) + ROUNDING);
      return { value, hits, holders: hits + Math.ceil((inGood.get(value) ?? 0) - ROUNDING) };
    })
    // A value that is too rare ever to pass, such as an id, cannot give a false alarm (Tarone's correction).
    .filter(({ holders }) => computeChance(Math.min(bad.length, holders), holders) <= FALSE_ALARM_RATE);
  const limit = FALSE_ALARM_RATE / (tried.length * searches);
  return new Set(tried.filter(({ hits, holders }) => computeChance(hits, holders) <= limit).map(({ value }) => value));
}
