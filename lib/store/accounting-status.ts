// Says how far accounting is behind the journal, and lets a caller wait until accounting has caught up.

import { setTimeout } from "node:timers/promises";
import { sum } from "../collections";
import type { Progress } from "./partition";
import { hasFinishedOrder, readSealing, type Sealing } from "./sealing/state";
import type { Store } from "./store";

export interface AccountingStatus {
  revision: number;
  spans: number;
  setAside: number;
  /** The work units of the blocks that have arrived since accounting last caught up. */
  lag: number;
  /** The work units of the older blocks that a rebuild has not reached yet. */
  rebuilding: number;
  /**
   * All the work that is left, including resolutions, messages and passed deadlines. At 0, every answer is complete.
   */
  backlog: number;
  /** The backlog of each partition. */
  backlogs: number[];
  /** Whether each partition has an order of retention to carry out. An order changes no answer. */
  hasOrder: boolean[];
  sealing: Sealing;
  /** The status of each partition. */
  partitions: PartitionStatus[];
}

/** A partition's progress, with the position at which its journal ends. */
type PartitionStatus = Progress & { end: number };

export const readPartitionStatuses = ({ partitions }: Store): Promise<PartitionStatus[]> =>
  Promise.all(
    partitions.map(async ({ journal, readLatest }) => ({
      end: await journal.end(),
      ...(await readLatest().progress()),
    })),
  );

const computeLag = ({ end, position }: PartitionStatus): number => Math.max(0, end - position);

export const readLag = async (store: Store): Promise<number> =>
  sum((await readPartitionStatuses(store)).map(computeLag));

/** Whether any partition has yet to finish retention's order. */
export async function isCarryingOutOrder(store: Store): Promise<boolean> {
  const [statuses, sealing] = [await readPartitionStatuses(store), await readSealing(store)];
  return statuses.some((status) => !hasFinishedOrder(status, sealing));
}

/** `now` is epoch microseconds. */
export async function readAccountingStatus(store: Store, now: number): Promise<AccountingStatus> {
  const statuses = await readPartitionStatuses(store);
  const sealing = await readSealing(store);
  const resolved = (await store.journal.latestResolutions(1))[0]?.id ?? 0;
  const backlogs = await Promise.all(
    store.partitions.map(async ({ readLatest }, index) => {
      const own = statuses[index] as PartitionStatus;

      // Partitions are read at different moments. A message that was sent in between shows as a difference here.
      const unreceived = statuses.filter(({ sent }, sender) => sent[index] !== own.heard[sender]).length;
      return (
        computeLag(own) +
        own.backfill +
        unreceived +
        Math.max(0, resolved - own.resolution) +
        Number(await readLatest().hasExpiredOperations(now))
      );
    }),
  );
  const total = (read: (status: PartitionStatus) => number): number => sum(statuses.map(read));
  return {
    revision: total(({ revision }) => revision),
    spans: total(({ spans }) => spans),
    setAside: total(({ setAside }) => setAside),
    lag: total(computeLag),
    rebuilding: total(({ backfill }) => backfill),
    backlog: sum(backlogs),
    backlogs,
    hasOrder: statuses.map((status) => !hasFinishedOrder(status, sealing)),
    sealing,
    partitions: statuses,
  };
}

/**
 * How many times a span's effect may have to cross between partitions. Work that passes through a chain of queues takes
 * one hop for each linked trace, and two more. A limit is needed because messages never stop while spans arrive.
 */
const MAX_CHAINED_QUEUES = 10;
const HOPS = MAX_CHAINED_QUEUES + 2;

/**
 * A barrier waits in stages. An even stage waits for the journal or for messages from other partitions. The odd stage
 * after it waits for the work that each partition deferred during the even stage.
 */
const findLastStage = (partitions: number): number => (partitions > 1 ? 2 * HOPS + 1 : 1);

/**
 * Tells when all that was stored at the first call of `isPassed` shows in every answer. Later spans are not waited for.
 */
export class Barrier {
  #goals: PartitionStatus[] | undefined;
  #stage = 0;

  isPassed(statuses: PartitionStatus[]): boolean {
    for (; this.#stage <= findLastStage(statuses.length); this.#stage++, this.#goals = statuses) {
      this.#goals ??= statuses;
      if (!statuses.every((status, index) => this.#hasReached(status, index, this.#goals as PartitionStatus[])))
        return false;
    }
    return true;
  }

  #hasReached({ position, backfill, heard }: PartitionStatus, index: number, goals: PartitionStatus[]): boolean {
    return (
      backfill === 0 &&
      (this.#stage > 0 || position >= (goals[index] as PartitionStatus).end) &&
      goals.every(
        ({ sent }, sender) =>
          (sender === index) !== (this.#stage % 2 === 1) || (heard[sender] as number) >= (sent[index] as number),
      )
    );
  }
}

/** Waits for a `Barrier`. Returns false if accounting stands still for `patienceMs`, or if `totalMs` pass first. */
export async function waitUntilCaughtUp(store: Store, patienceMs: number, totalMs = Infinity): Promise<boolean> {
  const [barrier, until] = [new Barrier(), performance.now() + totalMs];
  for (let statuses = await readPartitionStatuses(store), movedAt = performance.now(); !barrier.isPassed(statuses); ) {
    if (performance.now() > Math.min(until, movedAt + patienceMs)) return false;
    await setTimeout(store.pollMs);
    const before = statuses;
    statuses = await readPartitionStatuses(store);
    if (statuses.some(({ revision }, index) => revision !== before[index]?.revision)) movedAt = performance.now();
  }
  return true;
}
