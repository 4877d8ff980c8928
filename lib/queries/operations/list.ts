import { setImmediate } from "node:timers/promises";
import { sum } from "../../collections";
import type { Identity, OperationKey } from "../../ledger/assembly/operation-key";
import { DIMENSIONS, type Dimension } from "../../ledger/dimensions";
import {
  ATTEMPT_OUTCOMES,
  type AttemptOutcome,
  type BackgroundKind,
  OPERATION_OUTCOMES,
  type OperationOutcome,
} from "../../ledger/facts/outcomes";
import type { Traits } from "../../ledger/facts/shape";
import { type Account, OperationFlag, sumAccount } from "../../ledger/measures/account";
import type { AttemptRecord } from "../../ledger/measures/attempt-record";
import { kindFromSourceKey, readSource } from "../../ledger/measures/background-source";
import { attemptTestForSign, type Sign, signBit } from "../../ledger/measures/signs";
import type { ListRequest, Rank, RankedOperation, Sort } from "../../store/partition";
import type { Range } from "../../store/ranges";
import { rankComparator } from "../../store/ranks";
import type { Store } from "../../store/store";
import type { OperationRecord } from "../../store/stored";
import { toCost } from "../core/counts";
import { PROVISIONAL_MS } from "../core/horizons";
import { BadRequestError } from "../core/parameters";
import { resolveFilter, resolveLayerId, type Selection, toMillis, toRange } from "../core/selection";

/** A search with a filter that no index serves stops after this long. Its cursor says where to continue. */
const SEARCH_MS = 1500;
const LARGEST_PAGE = 5000;

export interface OperationItem extends Record<Dimension, string | null> {
  id: string;
  scope: string | null;
  identity: Identity;
  /** The kind of background work, which is not demand. It is null for an operation that was asked for. */
  background: BackgroundKind | null;
  outcome: OperationOutcome;
  /** True if the operation was active in the last 30 seconds, so more spans may be on their way. */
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

/**
 * The conditions on attempts (a layer, an outcome, an error, a sign of an attempt) must all hold for the same attempt.
 */
export interface ListOptions {
  /** An operation must have one of these outcomes. */
  outcome?: OperationOutcome[];
  /** An operation must have all of these signs. */
  with?: Sign[];
  attemptOutcome?: AttemptOutcome;
  error?: string;
  identity?: Identity;
  /** Lists the runs of background work of this kind, in place of the operations that are demand. */
  background?: ListRequest["background"];
  /** The service in which the background work began. */
  service?: string;
  minAttempts?: number;
  /** An operation must have ended before this time, in epoch milliseconds. */
  endedBefore?: number;
  /**
   * `started` lists the operations that started in the window. `active` also lists the operations that have an attempt
   * or a result in the window, which is how a series counts.
   */
  when?: "started" | "active";
  sort?: Sort;
  limit?: number;
  cursor?: string;
}

export interface ListedOperation {
  record: OperationRecord;
  account: Account;
}

export interface OperationList {
  operations: OperationItem[];
  next: string | null;
}

export function toOperationItem(
  key: OperationKey,
  account: Account,
  lookUpText: (stringId: number) => string,
  now: number,
): OperationItem {
  const { steps, work, waste, cost, duplicateEffects, possibleDuplicates } = sumAccount(account);
  const values = account.dimensions.map((stringId, at) => [DIMENSIONS[at], stringId ? lookUpText(stringId) : null]);
  return {
    id: key.id,
    scope: key.scope,
    ...(Object.fromEntries(values) as Record<Dimension, string | null>),
    identity: key.identity,
    background: kindFromSourceKey(account.sourceKey) ?? null,
    outcome: OPERATION_OUTCOMES[account.outcome] as OperationOutcome,
    provisional: now - toMillis(account.endedAt) < PROVISIONAL_MS,
    degraded: (account.flags & OperationFlag.degraded) !== 0,
    sampled: account.weight > 0,
    startedAt: toMillis(account.startedAt),
    endedAt: toMillis(account.endedAt),
    attempts: account.attemptRecords.length,
    steps,
    workMs: toMillis(work),
    wastedMs: toMillis(waste),
    cost: toCost(cost),
    duplicateEffects,
    possibleDuplicates,
  };
}

export const toOperationItems = (store: Store, listed: ListedOperation[], now: number): Promise<OperationItem[]> =>
  store.strings.using(({ lookUpText }) =>
    listed.map(({ record, account }) => toOperationItem(record.key, account, lookUpText, now)),
  );

function parseCursor(cursor: string, sort: Sort): Rank {
  const [sortedBy, ...rank] = cursor.split("_");
  if (sortedBy === sort && rank.length === 3 && rank.every((part) => /^\d+$/.test(part)))
    return rank.map(Number) as Rank;
  throw new BadRequestError("cursor: pass the `next` of the previous answer, with the same sort");
}

/** Builds the part of the filter that the index cannot answer, and that needs each operation's account. */
function buildAccountTest(
  options: ListOptions,
  layer: number | undefined,
  { from, to }: Range,
  lookUpText: (stringId: number) => string,
): (account: Account) => boolean {
  const { attemptOutcome, error, identity, service, endedBefore = Infinity } = options;
  const within = (time: number): boolean => time >= from && time < to;
  const errors = new Map<number, string | null>();
  const readError = ({ traits }: AttemptRecord): string | null | undefined => {
    if (!errors.has(traits)) errors.set(traits, (JSON.parse(lookUpText(traits) || "{}") as Traits).error);
    return errors.get(traits);
  };
  const tests = [
    ...(options.with ?? []).map(attemptTestForSign),
    layer !== undefined && ((attemptRecord: AttemptRecord) => attemptRecord.layer === layer),
    attemptOutcome !== undefined &&
      ((attemptRecord: AttemptRecord) => ATTEMPT_OUTCOMES[attemptRecord.outcome] === attemptOutcome),
    error !== undefined && ((attemptRecord: AttemptRecord) => readError(attemptRecord) === error),
  ].filter((test) => typeof test === "function");

  return ({ flags, sourceKey, startedAt, endedAt, usefulAt, attemptRecords }) => {
    if (toMillis(endedAt) >= endedBefore) return false;
    if (service !== undefined && readSource(sourceKey, lookUpText).service !== service) return false;
    if (identity && (identity === "inferred") !== ((flags & OperationFlag.inferred) !== 0)) return false;
    if (tests.length === 0 && (within(startedAt) || (usefulAt > 0 && within(usefulAt)))) return true;
    return attemptRecords.some(
      (attemptRecord) =>
        (options.when !== "active" || within(attemptRecord.startedAt)) && tests.every((test) => test(attemptRecord)),
    );
  };
}

export async function listOperations(
  store: Store,
  selection: Selection,
  options: ListOptions,
): Promise<{ found: ListedOperation[]; next: string | null }> {
  const { sort = "started", limit = 50, minAttempts, cursor, background } = options;
  if (options.service !== undefined && !background)
    throw new BadRequestError("service: this filters background work only, so add background=all");
  const layer = await resolveLayerId(store, selection);
  const request: Omit<ListRequest, "outcome"> = {
    range: toRange(selection),
    active: options.when === "active",
    filter: await resolveFilter(store, selection),
    background,
    signs: sum(new Set(options.with?.map(signBit))),
    minAttempts,
    sort,
    beyond: cursor === undefined ? undefined : parseCursor(cursor, sort),
    limit: limit + 1,
  };
  const outcomes = options.outcome?.length
    ? [...new Set(options.outcome)].map((outcome) => OPERATION_OUTCOMES.indexOf(outcome))
    : [undefined];
  const toCursor = (rank: Rank): string => [sort, ...rank.map(BigInt)].join("_");

  const found: RankedOperation[] = [];
  for (const until = performance.now() + SEARCH_MS; ; await setImmediate()) {
    const pages = await Promise.all(
      store.partitions.map((partition) =>
        partition.read((reader) => Promise.all(outcomes.map((outcome) => reader.list({ ...request, outcome })))),
      ),
    );
    const page = pages.flat(2).sort(rankComparator(sort)).slice(0, request.limit);
    const matching = await store.strings.using(({ lookUpText }) => {
      const test = buildAccountTest(options, layer, request.range, lookUpText);
      return page.filter(({ account }) => test(account));
    });
    for (const row of matching) found.push(row);

    if (found.length > limit) return { found: found.slice(0, limit), next: toCursor(found[limit - 1]?.rank as Rank) };
    if (page.length < request.limit) return { found, next: null };
    request.beyond = page.at(-1)?.rank as Rank;
    request.limit = Math.max(request.limit, Math.min(LARGEST_PAGE, 8 * request.limit));
    if (performance.now() > until) return { found, next: toCursor(request.beyond) };
  }
}

/** The newest operation comes first, unless the options give another sort. `now` is epoch milliseconds. */
export async function queryOperations(
  store: Store,
  selection: Selection,
  options: ListOptions,
  now: number,
): Promise<OperationList> {
  const { found, next } = await listOperations(store, selection, options);
  return { operations: await toOperationItems(store, found, now), next };
}
