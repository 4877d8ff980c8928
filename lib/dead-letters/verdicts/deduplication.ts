// Finds the calls that are safe to repeat, because the callee deduplicates them.
import { groupBy } from "../../collections";
import { type Attempt, readStated } from "../../ledger/rules/attempts";
import { isConsumer } from "../../ledger/rules/entries";
import { statedEffect } from "../../ledger/rules/work";

/** One call that the tries made, as the list of its attempts under all the tries. */
type NestedCall = Attempt[];

/** Services forget an idempotency key, and many do so after a day. */
const KEY_LIFE_MS = 86_400_000;

export const groupCallsBeneath = (attempts: Attempt[]): NestedCall[] => [
  ...groupBy(
    attempts.flatMap(({ children }) => children.filter((child) => !isConsumer(child))),
    ({ step }) => step,
  ).values(),
];

function hasSteadyKey(call: NestedCall, tries: Attempt[], now: number): boolean {
  const keys = new Set(call.map((attempt) => readStated(attempt, ({ tags }) => tags.idempotencyKey)));
  if (keys.size > 1 || keys.has(undefined)) return false;
  const deliveries = call.map((attempt) => {
    let above = attempt;
    while (above.parent && !tries.includes(above)) above = above.parent;
    return above;
  });
  // A key that is generated for each delivery protects nothing. It takes two deliveries to show that the key stays the
  // same.
  return new Set(deliveries).size > 1 && call.every(({ outer }) => now - outer.fact.start / 1000 < KEY_LIFE_MS);
}

/**
 * Returns the outermost calls, at any depth, that a repeat does not carry out twice. Everything beneath such a call is
 * equally safe.
 */
export function findDeduplicatedCalls(tries: Attempt[], now: number): Attempt[] {
  const calls = groupCallsBeneath(tries);
  const found: NestedCall[] = [];
  for (const call of calls)
    if (hasSteadyKey(call, tries, now) || call.some((attempt) => statedEffect(attempt) === "deduplicated"))
      found.push(call);
    else for (const deeper of groupCallsBeneath(call)) calls.push(deeper);
  return found.flat();
}
