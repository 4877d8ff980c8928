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
};

const OF_ATTEMPT = {
  duplicateEffects: flagged(PostingFlag.duplicateEffect),
  possibleDuplicates: flagged(PostingFlag.possibleDuplicate),
  timeout: flagged(PostingFlag.timedOut),
  waste: flagged(PostingFlag.wasted),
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

const TESTS = [
  ...Object.values(OF_OPERATION),
  ...Object.values(OF_ATTEMPT).map((test) => (account: Account) => account.postings.some(test)),
];

/** A bit for each sign that it has. */
export const signsOf = (account: Account): number =>
  TESTS.reduce((bits, test, at) => (test(account) ? bits | (1 << at) : bits), 0);
