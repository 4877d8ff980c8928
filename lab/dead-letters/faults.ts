// Chooses what goes wrong with each order. The choice depends only on the seed, the order and the number of the try.

import { Random } from "../../test/support/random";

/** Each kind is equally likely. A kind that has two variants is split evenly between them. */
const KINDS = [
  ["503"],
  ["timeout"],
  ["bug"],
  ["invalid input"],
  ["deadlock at the first write", "deadlock at the second write"],
  ["statement timeout at the first write", "statement timeout at the second write"],
  ["rollback"],
  ["connection lost before the commit", "connection lost after the commit"],
  ["error after the commit"],
  ["503 if delivered again"],
] as const;

export type Fault = (typeof KINDS)[number][number];
export const FAULTS: Fault[] = KINDS.flat();

/** How often a later try meets the same fault as the first. Otherwise its fault is chosen anew. */
const SAME_AGAIN = 0.8;

const makeRandom = (seed: number, order: number, tried: number): Random =>
  new Random(new Random(new Random(seed).below(2 ** 30) + order).below(2 ** 30) + tried);

const pickFault = (random: Random): Fault => random.pick<Fault>(random.pick(KINDS));

export const chooseFirstFault = (seed: number, order: number): Fault => pickFault(makeRandom(seed, order, 0));

/** `tried` is 0 for the first try. Returns undefined if nothing goes wrong. */
export function chooseFault(seed: number, order: number, tried: number): Fault | undefined {
  const first = chooseFirstFault(seed, order);
  if (first === "503 if delivered again") return tried === 0 ? undefined : "503";
  const random = makeRandom(seed, order, tried);
  const fault = tried === 0 || random.chance(SAME_AGAIN) ? first : pickFault(random);
  return fault === "invalid input" || fault === "503 if delivered again" ? undefined : fault;
}
