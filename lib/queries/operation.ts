import { type Account, accountOf, OperationFlag } from "../ledger/account";
import type { Operation } from "../ledger/operation";
import type { Reason } from "../ledger/operation-outcome";
import type { StatedOutcome } from "../ledger/outcomes";
import type { Rules } from "../ledger/rules";
import type { Store, StoredResolution } from "../store/store";
import { type AttemptItem, attemptItemsOf } from "./attempt-items";
import { explain } from "./explain";
import { type Address, addressOf, bestAt, reopen } from "./find";
import { itemOf, itemsOf, type OperationItem } from "./operations";
import { millis } from "./selection";

export interface ResolutionItem extends Address {
  outcome: StatedOutcome;
  at: number;
  actor: string;
  note: string;
}

export interface OperationDetail {
  operation: OperationItem & {
    /** Which rule decided its outcome, and the same in words. */
    reason: Reason;
    explanation: string;
    deadline: number | null;
    conflict: boolean;
    missingParent: boolean;
    traces: number;
  };
  attempts: AttemptItem[];
  /** Oldest first. */
  resolutions: ResolutionItem[];
}

export const resolutionItemOf = ({ key, outcome, at, actor, note }: StoredResolution): ResolutionItem => ({
  ...addressOf(key),
  outcome,
  at: millis(at),
  actor,
  note,
});

/** An account whose terms are numbered just for it, with their texts. Nothing is written. */
export function accountApart(judged: Operation, { rates }: Rules): [Account, (term: number) => string] {
  const texts = [""];
  return [
    accountOf(judged, rates, (kind, text) => (kind === "layer" || kind === "traits" ? 0 : texts.push(text) - 1)),
    (term) => texts[term] as string,
  ];
}

/** Its totals are worked out here with its attempts, so that the two always agree. */
export async function detailOf(store: Store, rules: Rules, judged: Operation, now: number): Promise<OperationDetail> {
  const [account, textOf] = accountApart(judged, rules);
  const item = itemOf(judged.key, account, textOf, now);
  const attempts = attemptItemsOf(judged, account);
  const resolutions = (await store.journal.resolutionsOf(judged.key)).map(resolutionItemOf);
  return {
    operation: {
      ...item,
      reason: judged.verdict.reason,
      explanation: explain(judged, item, attempts, resolutions.at(-1)?.actor),
      deadline: judged.deadline === undefined ? null : millis(judged.deadline),
      conflict: judged.conflict,
      missingParent: (account.flags & OperationFlag.missingParent) !== 0,
      traces: judged.traces,
    },
    attempts,
    resolutions,
  };
}

export type Ambiguous = { matches: OperationItem[] };

/** The one operation at an address; or, when there is not exactly one, all that match. */
export async function judgedAt(
  store: Store,
  rules: Rules,
  address: Address,
  now: number,
): Promise<Operation | Ambiguous> {
  const found = await bestAt(store, address);
  const [judged] =
    found.length === 1
      ? await reopen(
          { store, rules },
          found.map(({ dossier }) => dossier),
          now,
        )
      : [];
  return judged ?? { matches: found.length > 1 ? await itemsOf(store, found, now) : [] };
}

export async function operation(
  store: Store,
  rules: Rules,
  address: Address,
  now: number,
): Promise<OperationDetail | Ambiguous> {
  const judged = await judgedAt(store, rules, address, now);
  return "matches" in judged ? judged : detailOf(store, rules, judged, now);
}
