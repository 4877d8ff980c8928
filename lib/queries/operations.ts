import type { Account } from "../ledger/account";
import type { Identity, OperationKey } from "../ledger/operation-key";
import { OPERATION_OUTCOMES, type OperationOutcome } from "../ledger/outcomes";
import { decodeAccount } from "../store/codec/account";
import { decodeDossier } from "../store/codec/dossier";
import type { Rank, Sort, Store } from "../store/store";
import { costOf, sum } from "./counts";
import { BadQuestionError } from "./question";
import { filterOf, millis, rangeOf, type Selection } from "./selection";

export const PROVISIONAL_MS = 30_000;

export interface OperationItem {
  id: string;
  scope: string | null;
  environment: string | null;
  name: string;
  class: string | null;
  tenant: string | null;
  identity: Identity;
  outcome: OperationOutcome;
  /** It was active in the last 30 seconds, so more spans may be on their way. */
  provisional: boolean;
  startedAt: number;
  endedAt: number;
  attempts: number;
  steps: number;
  workMs: number;
  cost: number;
  duplicateEffects: number;
  possibleDuplicates: number;
}

export interface ListOptions {
  outcome?: OperationOutcome;
  minAttempts?: number;
  sort?: Sort;
  limit?: number;
  cursor?: string;
}

export interface OperationList {
  operations: OperationItem[];
  next: string | null;
}

export function itemOf(
  key: OperationKey,
  account: Account,
  textOf: (term: number) => string,
  now: number,
): OperationItem {
  const [, name = null, operationClass = null, tenant = null] = account.dimensions.map((term) =>
    term ? textOf(term) : null,
  );
  return {
    id: key.id,
    scope: key.scope,
    environment: key.environment,
    name: name ?? "",
    class: operationClass,
    tenant,
    identity: key.identity,
    outcome: OPERATION_OUTCOMES[account.outcome] as OperationOutcome,
    provisional: now - millis(account.endedAt) < PROVISIONAL_MS,
    startedAt: millis(account.startedAt),
    endedAt: millis(account.endedAt),
    attempts: account.postings.length,
    steps: account.steps,
    workMs: millis(sum(account.postings.map(({ work }) => work))),
    cost: costOf(sum(account.postings.map(({ cost }) => cost))),
    duplicateEffects: account.duplicateEffects,
    possibleDuplicates: account.possibleDuplicates,
  };
}

function rankOf(cursor: string, sort: Sort): Rank {
  const [sortedBy, ...rank] = cursor.split("_");
  if (sortedBy === sort && rank.length === 3 && rank.every((part) => /^\d+$/.test(part)))
    return rank.map(Number) as Rank;
  throw new BadQuestionError("cursor: pass the `next` of the previous answer, with the same sort");
}

/** Newest first, or most attempts first. `now` is epoch milliseconds. */
export async function operations(
  store: Store,
  selection: Selection,
  options: ListOptions,
  now: number,
): Promise<OperationList> {
  const { sort = "started", limit = 50, minAttempts, cursor } = options;
  const request = {
    range: rangeOf(selection),
    filter: await filterOf(store, selection),
    outcome: options.outcome && OPERATION_OUTCOMES.indexOf(options.outcome),
    minAttempts,
    sort,
    below: cursor === undefined ? undefined : rankOf(cursor, sort),
    limit: limit + 1,
  };
  const found = await Promise.all(
    store.partitions.map((partition) => partition.read((reader) => reader.list(request))),
  );
  const rows = found.flat().sort(({ rank: a }, { rank: b }) => b[0] - a[0] || b[1] - a[1] || b[2] - a[2]);
  const page = rows
    .slice(0, limit)
    .map(({ dossier, account }) => ({ key: decodeDossier(dossier).key, account: decodeAccount(account as Buffer) }));
  return {
    operations: await store.terms.using(({ textOf }) =>
      page.map(({ key, account }) => itemOf(key, account, textOf, now)),
    ),
    next: rows.length > limit ? [sort, ...(rows[limit - 1]?.rank ?? []).map(BigInt)].join("_") : null,
  };
}
