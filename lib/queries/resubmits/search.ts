// Follows requests to their resubmits. The estimate and an operation's page both use this, so they agree.
import { groupBy } from "../../collections";
import { DIMENSIONS } from "../../ledger/dimensions";
import { Vocabulary } from "../../ledger/facts/vocabulary";
import type { Operation } from "../../ledger/rules/operation";
import { unpackId } from "../../spans/unpacker";
import { operationHash } from "../../store/hashes";
import { readBlocksHolding } from "../../store/journal/partitions";
import type { Range } from "../../store/ranges";
import { type Declared, declaredCompleteness } from "../core/sources";
import { findOperationsByHash, type LedgerContext } from "../operations/find";
import { type ListedOperation, type OperationItem, toOperationItems } from "../operations/list";
import type { ResubmitPair, UnknownReason } from "./answers";
import { WorkBudget } from "./budget";
import {
  type CountedRequest,
  findSurroundings,
  isSameRequest,
  judgeRepeat,
  LONGEST_GAP,
  type Resubmit,
} from "./repeats";
import { type ReceivedRequest, RequestReader } from "./request-reader";
import { isAlwaysShared, isShared } from "./sharing";
import { type SenderTraffic, Traffic } from "./traffic";

export type ResubmitContext = LedgerContext & { config: Declared };

/** It is undefined for a request that was not resubmitted. */
export type ResubmitVerdict = Resubmit | UnknownReason | undefined;

const SAME_DIMENSIONS = (["environment", "name", "tenant"] as const).map((name) => DIMENSIONS.indexOf(name));

const isSameKind = ({ account: a }: ListedOperation, { account: b }: ListedOperation): boolean =>
  SAME_DIMENSIONS.every((at) => a.dimensions[at] === b.dimensions[at]);

/**
 * An untagged request has the id of its trace, or its own id if a context leaked into it. The tries of any other
 * operation are joined already, by its `operation.id`, its idempotency key or its message.
 */
const listUntaggedIds = ({ traceId, spanId }: { traceId: string; spanId: string }): string[] => [
  `${traceId}-${unpackId(spanId)}`,
  traceId,
];

export class ResubmitSearch {
  readonly #reader: RequestReader;

  constructor(
    private readonly context: ResubmitContext,
    readonly budget = new WorkBudget(),
  ) {
    this.#reader = new RequestReader(new Vocabulary(context.rules.mapping));
  }

  /** Returns the request of each operation that is an untagged request, or the reason why it cannot be followed. */
  async readRequests(operations: Operation[]): Promise<(ReceivedRequest | UnknownReason)[]> {
    const entries = operations.flatMap(({ key, entries: [entry], background, weight }) => {
      const fact = entry?.receiver?.fact;
      const isUntagged = fact && key.identity === "inferred" && listUntaggedIds(fact).includes(key.id);
      return isUntagged && fact.shape.kind === "server" && !background ? { ...fact, weight } : [];
    });
    const requests: (ReceivedRequest | UnknownReason)[] = [];
    for await (const [block, own] of readBlocksHolding(this.context.store, entries, (entry) => entry.block)) {
      const wanted = new Map(own.map((entry) => [entry.traceId + entry.spanId, entry]));
      const spans = this.#reader.walk(
        block,
        ({ traceId, spanId }) => wanted.has(traceId + spanId),
        ({ traceId, spanId }) => {
          const request = this.#reader.read();
          requests.push(this.#findObstacle(request, Boolean(wanted.get(traceId + spanId)?.weight)) ?? request);
          wanted.delete(traceId + spanId);
        },
      );
      // Counting the operations again has read the same blocks.
      this.budget.spend("span", 2 * spans);
    }
    return requests;
  }

  /** Returns a verdict for each request, or undefined if the budget runs out. */
  async follow(requests: ReceivedRequest[]): Promise<ResubmitVerdict[] | undefined> {
    const traffic = await this.#readTraffic(requests, findSurroundings);
    if (!traffic) return undefined;
    const repeats = requests.map((request, at) => {
      const sender = traffic[at] as SenderTraffic;
      if (isShared(request, sender)) return "sharedAddress";
      const same = sender.own.filter((other) => isSameRequest(request, other));
      return same.some(({ start }) => start > request.start) ? same : [];
    });
    const operations = await this.#findOperations(repeats.flatMap((same) => (Array.isArray(same) ? same : [])));
    return requests.map((request, at) => {
      const same = repeats[at] as (typeof repeats)[number];
      if (!Array.isArray(same)) return same;
      const { sent, own } = toSequence(request, same, operations);
      return judgeRepeat(sent, own);
    });
  }

  /** Finds the latest identical request that the same client sent before `request`. */
  async findPrevious(request: ReceivedRequest): Promise<CountedRequest | UnknownReason | undefined> {
    // The earlier request may have failed before its user was known, and then only the address finds it.
    const senders = request.user && request.address ? [request, { ...request, user: "" }] : [request];
    const traffic = await this.#readTraffic(senders, ({ start }) => ({ from: start - LONGEST_GAP, to: start }));
    if (!traffic) return "tooBusy";
    const unshared = traffic.filter((sender, at) => !isShared(senders[at] as ReceivedRequest, sender));
    if (unshared.length === 0) return "sharedAddress";
    const same = unshared
      .flatMap(({ own }) => own.filter((other) => isSameRequest(request, other)))
      .sort((a, b) => a.start - b.start);
    const { sent, own } = toSequence(request, same, await this.#findOperations(same));
    return sent[own - 1];
  }

  async toPairs(resubmits: Resubmit[], now: number): Promise<ResubmitPair[]> {
    const listed = resubmits.flatMap(({ earlier, next }) => [earlier.operation, next.operation]);
    const items = await toOperationItems(this.context.store, listed, now);
    return resubmits.map(({ evidence }, at) => ({
      earlier: items[2 * at] as OperationItem,
      resubmit: items[2 * at + 1] as OperationItem,
      evidence,
    }));
  }

  #findObstacle(request: ReceivedRequest, isWeighted: boolean): UnknownReason | undefined {
    if (request.target === "" || (request.user === "" && request.address === "")) return "unrecorded";
    if (isAlwaysShared(request)) return "sharedAddress";
    // A sampler keeps a request and its resubmit only by chance.
    const isSampled = isWeighted || declaredCompleteness(request.service, this.context.config) === "sampled";
    return isSampled ? "sampled" : undefined;
  }

  async #readTraffic(
    requests: ReceivedRequest[],
    findRange: (request: ReceivedRequest) => Range,
  ): Promise<SenderTraffic[] | undefined> {
    const traffic = new Traffic(requests);
    const isWhole = await traffic.scan(this.context.store, this.#reader, requests.map(findRange), this.budget);
    return isWhole ? requests.map((request) => traffic.find(request, findRange(request))) : undefined;
  }

  /** Returns the untagged operations of these requests, by id. */
  async #findOperations(requests: ReceivedRequest[]): Promise<Map<string, ListedOperation[]>> {
    const hashes = [...new Set(requests)].flatMap(listUntaggedIds).map((id) => operationHash({ scope: null, id }));
    this.budget.spend("lookup", hashes.length);
    const found = hashes.length > 0 ? await findOperationsByHash(this.context.store, hashes) : [];
    return groupBy(
      found.filter(({ record }) => record.key.identity === "inferred"),
      ({ record }) => record.key.id,
    );
  }
}

/** Keeps one request for each operation of the same kind as that of `request`. `own` is the place of `request`, or -1. */
function toSequence(
  request: ReceivedRequest,
  same: ReceivedRequest[],
  operations: Map<string, ListedOperation[]>,
): { sent: CountedRequest[]; own: number } {
  const findOperation = (of: ReceivedRequest): ListedOperation | undefined =>
    listUntaggedIds(of).flatMap((id) => operations.get(id) ?? [])[0];
  const ownOperation = findOperation(request);
  const sent = new Map<ListedOperation, CountedRequest>();
  for (const each of same) {
    const operation = findOperation(each);
    if (operation && ownOperation && isSameKind(operation, ownOperation) && !sent.has(operation))
      sent.set(operation, { request: each, operation });
  }
  return { sent: [...sent.values()], own: ownOperation ? [...sent.keys()].indexOf(ownOperation) : -1 };
}
