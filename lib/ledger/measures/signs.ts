import { ATTEMPT_OUTCOMES, isAdmitted } from "../facts/outcomes";
import { type Account, OperationFlag } from "./account";
import { AttemptFlag, type AttemptRecord } from "./attempt-record";

// A sign is a symptom of trouble that a list of operations can be filtered by, such as a timeout or a duplicate effect.
// A healthy operation has no signs. The operation index stores one bit for each sign, in the order of SIGNS.

const hasFlag =
  (flag: number) =>
  ({ flags }: { flags: number }): boolean =>
    (flags & flag) !== 0;

const OPERATION_SIGNS = {
  degraded: hasFlag(OperationFlag.degraded),
  conflict: hasFlag(OperationFlag.conflict),
  missingParent: hasFlag(OperationFlag.missingParent),
  exhausted: hasFlag(OperationFlag.exhausted),
  clientError: hasFlag(OperationFlag.clientError),
  hangUp: hasFlag(OperationFlag.hungUp),
  unconfirmed: hasFlag(OperationFlag.unconfirmed),
};

const ATTEMPT_SIGNS = {
  duplicateEffects: hasFlag(AttemptFlag.duplicateEffect),
  possibleDuplicates: hasFlag(AttemptFlag.possibleDuplicate),
  timeout: hasFlag(AttemptFlag.timedOut),
  waste: hasFlag(AttemptFlag.wasted),
  nestedRetry: hasFlag(AttemptFlag.nestedRetries),
  hopelessRetry: hasFlag(AttemptFlag.hopelessRetries),
  retryWhileOpen: hasFlag(AttemptFlag.retriesWhileOpen),
  outlasting: hasFlag(AttemptFlag.outlasting),
  slow: hasFlag(AttemptFlag.slow),
  retry: (attemptRecord: AttemptRecord): boolean => attemptRecord.try > 1,
  refusal: ({ outcome }: AttemptRecord): boolean => !isAdmitted(ATTEMPT_OUTCOMES[outcome] ?? "failed"),
  workAfterDeadline: ({ afterDeadline }: AttemptRecord): boolean => afterDeadline > 0,
};

export type Sign = keyof typeof OPERATION_SIGNS | keyof typeof ATTEMPT_SIGNS;
export const SIGNS = [...Object.keys(OPERATION_SIGNS), ...Object.keys(ATTEMPT_SIGNS)] as Sign[];

export const signBit = (sign: Sign): number => 1 << SIGNS.indexOf(sign);

/** Returns the test for a sign that single attempts show, or undefined for a sign of the whole operation. */
export const attemptTestForSign = (sign: Sign): ((attemptRecord: AttemptRecord) => boolean) | undefined =>
  ATTEMPT_SIGNS[sign as keyof typeof ATTEMPT_SIGNS];

const OPERATION_TESTS = Object.values(OPERATION_SIGNS);
const ATTEMPT_TESTS = Object.values(ATTEMPT_SIGNS);
/** An attempt that succeeded at its first try, with only these flags, shows no sign. */
const HARMLESS_FLAGS =
  AttemptFlag.opensStep |
  AttemptFlag.opensStepInLayer |
  AttemptFlag.opensLayer |
  AttemptFlag.priced |
  AttemptFlag.oneSided |
  AttemptFlag.enqueued |
  AttemptFlag.delivery;
const mayShowSign = ({ flags, outcome, try: number, afterDeadline }: AttemptRecord): boolean =>
  (flags & ~HARMLESS_FLAGS) !== 0 || outcome > 0 || number > 1 || afterDeadline > 0;

/** Returns a bit mask of the operation's signs. */
export function computeSigns(account: Account): number {
  let bits = 0;
  for (let at = 0; account.flags && at < OPERATION_TESTS.length; at++)
    if (OPERATION_TESTS[at]?.(account)) bits |= 1 << at;
  for (const attemptRecord of account.attemptRecords) {
    if (!mayShowSign(attemptRecord)) continue;
    for (let at = 0; at < ATTEMPT_TESTS.length; at++)
      if (ATTEMPT_TESTS[at]?.(attemptRecord)) bits |= 1 << (OPERATION_TESTS.length + at);
  }
  return bits;
}
