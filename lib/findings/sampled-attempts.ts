// Reads the sample of whole operations that a rule's `refine` function is given.
import { groupBy } from "../collections";
import type { Attempt } from "../ledger/rules/attempts";
import type { Operation } from "../ledger/rules/operation";
import type { Finding } from "./finding";

export const findAttemptsAtFault = ({ from, to }: Finding, sample: Operation[]): Attempt[] =>
  sample.flatMap(({ attempts }) =>
    attempts.filter(({ layer, wrapper }) => !wrapper && layer.from === from && layer.to === to),
  );

export const keepCommonestLayer = (attempts: Attempt[]): Attempt[] | undefined =>
  [...groupBy(attempts, ({ layer }) => layer.text).values()].sort((a, b) => b.length - a.length)[0];
