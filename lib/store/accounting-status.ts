import { setTimeout } from "node:timers/promises";
import { sum } from "../collections";
import type { Progress } from "./partition";
import { hasFinishedOrder, readSealing, type Sealing } from "./sealing/state";
import type { Store } from "./store";

export interface AccountingStatus {
  revision: number;
  spans: number;
  setAside: number;
  /** The weight of the blocks that arrived since accounting last caught up. */
  lag: number;
  /** The weight of the older blocks that a rebuild has yet to reach. */
  rebuilding: number;
  /** All that is still to be done, resolutions, notices and passed deadlines included. 0 when every answer is complete. */
  backlog: number;
  /** The same for each partition. */
  backlogs: number[];
  /** Whether each has an order of retention to carry out, which changes no answer. */
  ordered: boolean[];
  sealing: Sealing;
  marks: Mark[];
}

type Mark = Progress & { end: number };

const marksOf = ({ partitions }: Store): Promise<Mark[]> =>
  Promise.all(
    partitions.map(async ({ journal, readLatest }) => ({
      end: await journal.end(),
      ...(await readLatest().progress()),
    })),
  );

const lagOf = ({ end, position }: Mark): number => Math.max(0, end - position);

export const readLag = async (store: Store): Promise<number> => sum((await marksOf(store)).map(lagOf));

/** Whether any partition has yet to finish retention's order. */
export async function isCarryingOutOrder(store: Store): Promise<boolean> {
  const [marks, sealing] = [await marksOf(store), await readSealing(store)];
  return marks.some((mark) => !hasFinishedOrder(mark, sealing));
}

/** `now` is epoch microseconds. */
export async function readAccountingStatus(store: Store, now: number): Promise<AccountingStatus> {
  const marks = await marksOf(store);
  const sealing = await readSealing(store);
  const resolved = (await store.journal.latestResolutions(1))[0]?.id ?? 0;
  const backlogs = await Promise.all(
    store.partitions.map(async ({ readLatest }, index) => {
      const own = marks[index] as Mark;

      // Partitions are read at different moments. Any notice that was under way between them shows as a difference.
      const unheard = marks.filter(({ sent }, sender) => sent[index] !== own.heard[sender]).length;
      return (
        lagOf(own) +
        own.backfill +
        unheard +
        Math.max(0, resolved - own.resolution) +
        (await readLatest().expiring(now, 1)).length
      );
    }),
  );
  const total = (read: (mark: Mark) => number): number => sum(marks.map(read));
  return {
    revision: total(({ revision }) => revision),
    spans: total(({ spans }) => spans),
    setAside: total(({ setAside }) => setAside),
    lag: total(lagOf),
    rebuilding: total(({ backfill }) => backfill),
    backlog: sum(backlogs),
    backlogs,
    ordered: marks.map((mark) => !hasFinishedOrder(mark, sealing)),
    sealing,
    marks,
  };
}

/** A span's trace is counted, then what links to it, and then its operation, each perhaps in another partition. */
const HOPS = 3;

/** Every other wait is for what a partition has postponed of the hop before. */
const lastWaitOf = (partitions: number): number => (partitions > 1 ? 2 * HOPS + 1 : 1);

/** Tells when all that was stored at its first look shows in every answer. Spans that arrive meanwhile are not waited for. */
export class Barrier {
  #goals: Mark[] | undefined;
  #wait = 0;

  isPassed(marks: Mark[]): boolean {
    for (; this.#wait <= lastWaitOf(marks.length); this.#wait++, this.#goals = marks) {
      this.#goals ??= marks;
      if (!marks.every((mark, index) => this.#isReached(mark, index, this.#goals as Mark[]))) return false;
    }
    return true;
  }

  #isReached({ position, backfill, heard }: Mark, index: number, goals: Mark[]): boolean {
    return (
      backfill === 0 &&
      (this.#wait > 0 || position >= (goals[index] as Mark).end) &&
      goals.every(
        ({ sent }, sender) =>
          (sender === index) !== (this.#wait % 2 === 1) || (heard[sender] as number) >= (sent[index] as number),
      )
    );
  }
}

/** Waits for a barrier. Gives false if accounting stands still for `patienceMs`, or if `totalMs` pass. */
export async function caughtUp(store: Store, patienceMs: number, totalMs = Infinity): Promise<boolean> {
  const [barrier, until] = [new Barrier(), performance.now() + totalMs];
  for (let marks = await marksOf(store), movedAt = performance.now(); !barrier.isPassed(marks); ) {
    if (performance.now() > Math.min(until, movedAt + patienceMs)) return false;
    await setTimeout(store.pollMs);
    const before = marks;
    marks = await marksOf(store);
    if (marks.some(({ revision }, index) => revision !== before[index]?.revision)) movedAt = performance.now();
  }
  return true;
}
