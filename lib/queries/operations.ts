import { setImmediate } from "node:timers/promises";
import { sum } from "../collections";
import { type Account, DIMENSIONS, type Dimension, OperationFlag, sumsOf } from "../ledger/account";
import type { Identity, OperationKey } from "../ledger/operation-key";
import { ATTEMPT_OUTCOMES, type AttemptOutcome, OPERATION_OUTCOMES, type OperationOutcome } from "../ledger/outcomes";
import type { Posting } from "../ledger/posting";
import type { Traits } from "../ledger/shape";
import { attemptTestOf, bitOf, type Sign } from "../ledger/signs";
import type { Dossier } from "../store/codec/dossier";
import { inOrderOf } from "../store/ranks";
import type { ListRequest, Range, Rank, Ranked, Sort, Store } from "../store/store";
import { costOf } from "./counts";
import { PROVISIONAL_MS } from "./horizons";
import { BadQuestionError } from "./question";
import { filterOf, layerTermOf, millis, rangeOf, type Selection } from "./selection";

/** A filter that no index serves gives up after this long, and its cursor says where to go on. */
const SEARCH_MS = 1500;
const LARGEST_PAGE = 5000;

export interface OperationItem extends Record<Dimension, string | null> {
  id: string;
  scope: string | null;
  identity: Identity;
  outcome: OperationOutcome;
  /** It was active in the last 30 seconds, so more spans may be on their way. */
  provisional: boolean;
  degraded: boolean;
  sampled: boolean;
  startedAt: number;
  endedAt: number;
  attempts: number;
  steps: number;
  workMs: number;
  wastedMs: number;
  cost: number;
  duplicateEffects: number;
  possibleDuplicates: number;
}

/** What is asked of attempts (a layer, an outcome, an error, a sign that attempts show) must hold of one and the same. */
export interface ListOptions {
  /** Any of these. */
  outcome?: OperationOutcome[];
  /** All of these. */
  with?: Sign[];
  attemptOutcome?: AttemptOutcome;
  error?: string;
  identity?: Identity;
  minAttempts?: number;
  /** `active`: those with an attempt or a result in the window, as a series counts, and not only those that started in it. */
  when?: "started" | "active";
  sort?: Sort;
  limit?: number;
  cursor?: string;
}

export interface Listed {
  dossier: Dossier;
  account: Account;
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
  const { steps, work, waste, cost, duplicateEffects, possibleDuplicates } = sumsOf(account);
  const values = account.dimensions.map((term, at) => [DIMENSIONS[at], term ? textOf(term) : null]);
  return {
    id: key.id,
    scope: key.scope,
    ...(Object.fromEntries(values) as Record<Dimension, string | null>),
    identity: key.identity,
    outcome: OPERATION_OUTCOMES[account.outcome] as OperationOutcome,
    provisional: now - millis(account.endedAt) < PROVISIONAL_MS,
    degraded: (account.flags & OperationFlag.degraded) !== 0,
    sampled: account.weight > 0,
    startedAt: millis(account.startedAt),
    endedAt: millis(account.endedAt),
    attempts: account.postings.length,
    steps,
    workMs: millis(work),
    wastedMs: millis(waste),
    cost: costOf(cost),
    duplicateEffects,
    possibleDuplicates,
  };
}

export const itemsOf = (store: Store, listed: Listed[], now: number): Promise<OperationItem[]> =>
  store.terms.using(({ textOf }) => listed.map(({ dossier, account }) => itemOf(dossier.key, account, textOf, now)));

function rankOf(cursor: string, sort: Sort): Rank {
  const [sortedBy, ...rank] = cursor.split("_");
  if (sortedBy === sort && rank.length === 3 && rank.every((part) => /^\d+$/.test(part)))
    return rank.map(Number) as Rank;
  throw new BadQuestionError("cursor: pass the `next` of the previous answer, with the same sort");
}

/** The part of a filter that only an account can answer. */
function testOf(
  options: ListOptions,
  layer: number | undefined,
  { from, to }: Range,
  textOf: (term: number) => string,
): (account: Account) => boolean {
  const { attemptOutcome, error, identity } = options;
  const within = (time: number): boolean => time >= from && time < to;
  const errors = new Map<number, string | null>();
  const errorOf = ({ traits }: Posting): string | null | undefined => {
    if (!errors.has(traits)) errors.set(traits, (JSON.parse(textOf(traits) || "{}") as Traits).error);
    return errors.get(traits);
  };
  const tests = [
    ...(options.with ?? []).map(attemptTestOf),
    layer !== undefined && ((posting: Posting) => posting.layer === layer),
    attemptOutcome !== undefined && ((posting: Posting) => ATTEMPT_OUTCOMES[posting.outcome] === attemptOutcome),
    error !== undefined && ((posting: Posting) => errorOf(posting) === error),
  ].filter((test) => typeof test === "function");

  return ({ flags, startedAt, usefulAt, postings }) => {
    if (identity && (identity === "inferred") !== ((flags & OperationFlag.inferred) !== 0)) return false;
    if (tests.length === 0 && (within(startedAt) || (usefulAt > 0 && within(usefulAt)))) return true;
    return postings.some(
      (posting) => (options.when !== "active" || within(posting.startedAt)) && tests.every((test) => test(posting)),
    );
  };
}

export async function listed(
  store: Store,
  selection: Selection,
  options: ListOptions,
): Promise<{ found: Listed[]; next: string | null }> {
  const { sort = "started", limit = 50, minAttempts, cursor } = options;
  const layer = await layerTermOf(store, selection);
  const request: Omit<ListRequest, "outcome"> = {
    range: rangeOf(selection),
    active: options.when === "active",
    filter: await filterOf(store, selection),
    signs: sum(new Set(options.with?.map(bitOf))),
    minAttempts,
    sort,
    beyond: cursor === undefined ? undefined : rankOf(cursor, sort),
    limit: limit + 1,
  };
  const outcomes = options.outcome?.length
    ? [...new Set(options.outcome)].map((outcome) => OPERATION_OUTCOMES.indexOf(outcome))
    : [undefined];
  const cursorAt = (rank: Rank): string => [sort, ...rank.map(BigInt)].join("_");

  const found: Ranked[] = [];
  for (const until = performance.now() + SEARCH_MS; ; await setImmediate()) {
    const pages = await Promise.all(
      store.partitions.map((partition) =>
        partition.read((reader) => Promise.all(outcomes.map((outcome) => reader.list({ ...request, outcome })))),
      ),
    );
    const page = pages.flat(2).sort(inOrderOf(sort)).slice(0, request.limit);
    const matching = await store.terms.using(({ textOf }) => {
      const test = testOf(options, layer, request.range, textOf);
      return page.filter(({ account }) => test(account));
    });
    for (const row of matching) found.push(row);

    if (found.length > limit) return { found: found.slice(0, limit), next: cursorAt(found[limit - 1]?.rank as Rank) };
    if (page.length < request.limit) return { found, next: null };
    request.beyond = page.at(-1)?.rank as Rank;
    request.limit = Math.max(request.limit, Math.min(LARGEST_PAGE, 8 * request.limit));
    if (performance.now() > until) return { found, next: cursorAt(request.beyond) };
  }
}

/** Newest first, unless sorted otherwise. `now` is epoch milliseconds. */
export async function operations(
  store: Store,
  selection: Selection,
  options: ListOptions,
  now: number,
): Promise<OperationList> {
  const { found, next } = await listed(store, selection, options);
  return { operations: await itemsOf(store, found, now), next };
}
