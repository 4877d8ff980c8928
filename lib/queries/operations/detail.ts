import type { StatedOutcome } from "../../ledger/facts/outcomes";
import { type Account, buildAccount, OperationFlag } from "../../ledger/measures/account";
import type { Rules } from "../../ledger/rules/counting-rules";
import type { Operation } from "../../ledger/rules/operation";
import type { Reason } from "../../ledger/rules/operation-outcome";
import type { StoredResolution } from "../../store/journal/journal";
import type { Store } from "../../store/store";
import { toMillis } from "../core/selection";
import { CalleeMemory } from "../layers/callee-memory";
import { nameAttemptCallees } from "../layers/span-callees";
import { type AttemptItem, toAttemptItems } from "./attempt-items";
import { explain } from "./explain";
import { type Address, findBestByAddress, recountOperations, toAddress } from "./find";
import { type OperationItem, toOperationItem, toOperationItems } from "./list";

export interface ResolutionItem extends Address {
  outcome: StatedOutcome;
  at: number;
  actor: string;
  note: string;
}

export interface OperationDetail {
  operation: OperationItem & {
    /** The rule that decided the outcome. `explanation` says the same in words. */
    reason: Reason;
    explanation: string;
    deadline: number | null;
    conflict: boolean;
    missingParent: boolean;
    traces: number;
  };
  attempts: AttemptItem[];
  /** The oldest resolution comes first. */
  resolutions: ResolutionItem[];
}

export const toResolutionItem = ({ key, outcome, at, actor, note }: StoredResolution): ResolutionItem => ({
  ...toAddress(key),
  outcome,
  at: toMillis(at),
  actor,
  note,
});

/**
 * Builds an account with string ids of its own, and a function that looks up their texts. Nothing is written to the
 * store.
 */
export function buildStandaloneAccount(judged: Operation, { rates }: Rules): [Account, (stringId: number) => string] {
  const texts = [""];
  return [
    buildAccount(judged, rates, (kind, text) => (kind === "layer" || kind === "traits" ? 0 : texts.push(text) - 1)),
    (stringId) => texts[stringId] as string,
  ];
}

/** The totals are computed here together with the attempts, so that the two always agree. */
export async function buildOperationDetail(
  store: Store,
  rules: Rules,
  judged: Operation,
  now: number,
  memory = new CalleeMemory(store),
): Promise<OperationDetail> {
  const [account, lookUpText] = buildStandaloneAccount(judged, rules);
  const item = toOperationItem(judged.key, account, lookUpText, now);
  const callees = await nameAttemptCallees(judged, memory);
  const attempts = toAttemptItems(judged, account, callees);
  const resolutions = (await store.journal.findResolutions(judged.key)).map(toResolutionItem);
  return {
    operation: {
      ...item,
      reason: judged.decision.reason,
      explanation: explain(judged, item, attempts, callees, resolutions.at(-1)?.actor),
      deadline: judged.deadline === undefined ? null : toMillis(judged.deadline),
      conflict: judged.conflict,
      missingParent: (account.flags & OperationFlag.missingParent) !== 0,
      traces: judged.traces,
    },
    attempts,
    resolutions,
  };
}

export type Ambiguous = { matches: OperationItem[] };

/** Returns the operation at an address. If there is not exactly one, returns all the matches. */
export async function findOperation(
  store: Store,
  rules: Rules,
  address: Address,
  now: number,
): Promise<Operation | Ambiguous> {
  const found = await findBestByAddress(store, address);
  const [judged] =
    found.length === 1
      ? await recountOperations(
          { store, rules },
          found.map(({ record }) => record),
          now,
        )
      : [];
  return judged ?? { matches: found.length > 1 ? await toOperationItems(store, found, now) : [] };
}

export async function queryOperation(
  store: Store,
  rules: Rules,
  address: Address,
  now: number,
): Promise<OperationDetail | Ambiguous> {
  const judged = await findOperation(store, rules, address, now);
  return "matches" in judged ? judged : buildOperationDetail(store, rules, judged, now);
}
