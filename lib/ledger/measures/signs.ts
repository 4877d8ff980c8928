import { ATTEMPT_OUTCOMES, isAdmitted } from "../facts/outcomes";
import { type Account, OperationFlag } from "./account";
import { AttemptFlag, type AttemptRecord } from "./attempt-record";

// What an operation can be picked out by. A healthy one has none of these signs.

const flagged =
  (flag: number) =>
  ({ flags }: { flags: number }): boolean =>
    (flags & flag) !== 0;

const OF_OPERATION = {
  degraded: flagged(OperationFlag.degraded),
  conflict: flagged(OperationFlag.conflict),
  missingParent: flagged(OperationFlag.missingParent),
  exhausted: flagged(OperationFlag.exhausted),
};

const OF_ATTEMPT = {
  duplicateEffects: flagged(AttemptFlag.duplicateEffect),
  possibleDuplicates: flagged(AttemptFlag.possibleDuplicate),
  timeout: flagged(AttemptFlag.timedOut),
  waste: flagged(AttemptFlag.wasted),
  nestedRetry: flagged(AttemptFlag.nestedRetries),
  hopelessRetry: flagged(AttemptFlag.hopelessRetries),
  retryWhileOpen: flagged(AttemptFlag.retriesWhileOpen),
  outlasting: flagged(AttemptFlag.outlasting),
  slow: flagged(AttemptFlag.slow),
  retry: (attemptRecord: AttemptRecord): boolean => attemptRecord.try > 1,
  refusal: ({ outcome }: AttemptRecord): boolean => !isAdmitted(ATTEMPT_OUTCOMES[outcome] ?? "failed"),
  workAfterDeadline: ({ afterDeadline }: AttemptRecord): boolean => afterDeadline > 0,
};

export type Sign = keyof typeof OF_OPERATION | keyof typeof OF_ATTEMPT;
export const SIGNS = [...Object.keys(OF_OPERATION), ...Object.keys(OF_ATTEMPT)] as Sign[];

export const signBit = (sign: Sign): number => 1 << SIGNS.indexOf(sign);

/** The test for a sign that single attempts show. */
export const attemptTestForSign = (sign: Sign): ((attemptRecord: AttemptRecord) => boolean) | undefined =>
  OF_ATTEMPT[sign as keyof typeof OF_ATTEMPT];

const OPERATION_TESTS = Object.values(OF_OPERATION);
const ATTEMPT_TESTS = Object.values(OF_ATTEMPT);
/** An attempt that succeeded at its first try, with only these flags, shows no sign. */
const HARMLESS =
  AttemptFlag.opensStep |
  AttemptFlag.opensStepInLayer |
  AttemptFlag.opensLayer |
  AttemptFlag.priced |
  AttemptFlag.oneSided |
  AttemptFlag.enqueued |
  AttemptFlag.delivery;
const mayShow = ({ flags, outcome, try: number, afterDeadline }: AttemptRecord): boolean =>
  (flags & ~HARMLESS) !== 0 || outcome > 0 || number > 1 || afterDeadline > 0;

/** A bit for each sign that it has. */
export function computeSigns(account: Account): number {
  let bits = 0;
  for (let at = 0; account.flags && at < OPERATION_TESTS.length; at++)
    if (OPERATION_TESTS[at]?.(account)) bits |= 1 << at;
  for (const attemptRecord of account.attemptRecords) {
    if (!mayShow(attemptRecord)) continue;
    for (let at = 0; at < ATTEMPT_TESTS.length; at++)
      if (ATTEMPT_TESTS[at]?.(attemptRecord)) bits |= 1 << (OPERATION_TESTS.length + at);
  }
  return bits;
}
