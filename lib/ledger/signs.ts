import { type Account, OperationFlag } from "./account";
import { ATTEMPT_OUTCOMES, isAdmitted } from "./outcomes";
import { type Posting, PostingFlag } from "./posting";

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
  duplicateEffects: flagged(PostingFlag.duplicateEffect),
  possibleDuplicates: flagged(PostingFlag.possibleDuplicate),
  timeout: flagged(PostingFlag.timedOut),
  waste: flagged(PostingFlag.wasted),
  nestedRetry: flagged(PostingFlag.nestedRetries),
  hopelessRetry: flagged(PostingFlag.hopelessRetries),
  retryWhileOpen: flagged(PostingFlag.retriesWhileOpen),
  outlasting: flagged(PostingFlag.outlasting),
  slow: flagged(PostingFlag.slow),
  retry: (posting: Posting): boolean => posting.try > 1,
  refusal: ({ outcome }: Posting): boolean => !isAdmitted(ATTEMPT_OUTCOMES[outcome] ?? "failed"),
  workAfterDeadline: ({ afterDeadline }: Posting): boolean => afterDeadline > 0,
};

export type Sign = keyof typeof OF_OPERATION | keyof typeof OF_ATTEMPT;
export const SIGNS = [...Object.keys(OF_OPERATION), ...Object.keys(OF_ATTEMPT)] as Sign[];

export const bitOf = (sign: Sign): number => 1 << SIGNS.indexOf(sign);

/** The test for a sign that single attempts show. */
export const attemptTestOf = (sign: Sign): ((posting: Posting) => boolean) | undefined =>
  OF_ATTEMPT[sign as keyof typeof OF_ATTEMPT];

const OPERATION_TESTS = Object.values(OF_OPERATION);
const ATTEMPT_TESTS = Object.values(OF_ATTEMPT);
/** An attempt that succeeded at its first try, with only these flags, shows no sign. */
const HARMLESS =
  PostingFlag.opensStep |
  PostingFlag.opensStepInLayer |
  PostingFlag.opensLayer |
  PostingFlag.priced |
  PostingFlag.oneSided |
  PostingFlag.enqueued |
  PostingFlag.delivery;
const mayShow = ({ flags, outcome, try: number, afterDeadline }: Posting): boolean =>
  (flags & ~HARMLESS) !== 0 || outcome > 0 || number > 1 || afterDeadline > 0;

/** A bit for each sign that it has. */
export function signsOf(account: Account): number {
  let bits = 0;
  for (let at = 0; account.flags && at < OPERATION_TESTS.length; at++)
    if (OPERATION_TESTS[at]?.(account)) bits |= 1 << at;
  for (const posting of account.postings) {
    if (!mayShow(posting)) continue;
    for (let at = 0; at < ATTEMPT_TESTS.length; at++)
      if (ATTEMPT_TESTS[at]?.(posting)) bits |= 1 << (OPERATION_TESTS.length + at);
  }
  return bits;
}
