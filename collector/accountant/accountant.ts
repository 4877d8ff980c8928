import type { Rules } from "../../lib/ledger/rules";
import { ByteWriter } from "../../lib/spans/bytes";
import { Barrier, type Standing, standingOf } from "../../lib/store/backlog";
import type { Kept } from "../../lib/store/kept";
import { KeyIndex } from "../../lib/store/key-index";
import { PAGES } from "../../lib/store/key-pages";
import { sealingOf } from "../../lib/store/sealing";
import type { Partition, Store } from "../../lib/store/store";
import type { Clerk } from "../clerk/clerk";
import { ArrivalLog } from "./arrival-log";
import { Feed } from "./feed";
import { Giants, PATIENCE, type Patience } from "./giants";
import { obey } from "./orders/obey";
import { Pace } from "./pace";
import { Pass } from "./pass";
import { pileLeft } from "./postpone";
import type { Turn } from "./turn";

/** Sizes that affect speed and nothing else. */
export interface Tuning {
  /** The weight of the blocks taken in one pass. */
  pass: number;
  /** Passes are added to one commit for this long. */
  turnMs: number;
  /** By default, as many as let a page of keys fill one of the database. */
  epochKeys: number;
  /** How many spans share a filter of their ids. */
  filterSpans: number;
  patience: Patience;
}

const TUNING: Tuning = {
  pass: 4096,
  turnMs: 300,
  epochKeys: 330 * PAGES,
  filterSpans: 200_000,
  patience: PATIENCE,
};

/** A turn has one time, and one view of retention, so it cannot go on for ever. But its end waits for the clerk. */
const LONGEST_TURN_MS = 10_000;

/** Brings one partition of the ledger up to date with the journal. */
export class Accountant {
  readonly #bytes = new ByteWriter();
  #keys: KeyIndex | undefined;
  #feed: Feed | undefined;
  #giants: Giants | undefined;
  readonly #pace: Pace;
  #totalsDueAt = Infinity;
  #awaited: { order: number; barrier: Barrier } | undefined;

  constructor(
    private readonly store: Store,
    private readonly partition: number,
    private readonly rules: Rules,
    private readonly clerk: Clerk,
    private readonly tuning = TUNING,
  ) {
    this.#pace = new Pace(tuning.pass);
  }

  /** Takes a turn, and gives the milliseconds to rest before the next. `now` is epoch microseconds. */
  async work(now: number, known?: Standing, stopping?: AbortSignal): Promise<number> {
    const standing = known ?? (await standingOf(this.store, now));
    const obeying = this.#mayObey(standing);
    const began = performance.now();
    // What waits for giants counts as one.
    const backlog =
      (standing.backlogs[this.partition] ?? 0) - Number(this.#giants?.all.some(({ waiting }) => waiting) ?? 0);
    const isDue = backlog > 0 || now >= this.#totalsDueAt || this.#giants?.due().length;
    if (!isDue && !obeying) return this.store.pollMs;
    try {
      const behind = await this.clerk.write(async (ledger) => {
        const { store, partition, rules } = this;
        this.#keys ??= await KeyIndex.load(
          ledger,
          (store.partitions[partition] as Partition).glance(),
          this.tuning.epochKeys,
        );
        this.#feed ??= new Feed((store.partitions[partition] as Partition).lane, this.tuning.filterSpans);
        const isNew = !this.#giants;
        this.#giants ??= new Giants(this.tuning.patience);
        const turn: Turn = {
          store,
          partition,
          rules,
          now,
          ledger,
          progress: await ledger.progress(),
          sealing: await sealingOf(store),
          keys: this.#keys,
          feed: this.#feed,
          giants: this.#giants,
          bytes: this.#bytes,
          arrivals: new ArrivalLog(),
          effort: { lastRow: 0, reread: 0 },
          mayExpire: true,
        };
        store.terms.beginSearch(turn.sealing.termSearch);
        if (turn.progress.restoresKept) await this.#restoreKept(turn);
        if (isNew) await new Pass(turn, this.#pace.size).resume(await pileLeft(turn));
        return this.#turn(turn, obeying, stopping);
      }, obeying);
      return behind ? 0 : Math.max(this.store.pollMs, this.#pace.restAfter(performance.now() - began));
    } catch (error) {
      // They may describe what was rolled back.
      this.#keys = this.#feed = this.#giants = undefined;
      this.#awaited = undefined;
      this.#bytes.length = 0;
      throw error;
    }
  }

  async #restoreKept(turn: Turn): Promise<void> {
    const { ledger, progress } = turn;
    const next = (after: number): Promise<Kept[]> => ledger.kept(after, this.tuning.pass);
    for (let kept = await next(-1); kept.length > 0; kept = await next((kept.at(-1) as Kept).hash))
      await new Pass(turn, this.#pace.size).restore(kept.flatMap(({ operation }) => operation ?? []));
    progress.restoresKept = false;
  }

  /** An operation is sealed for good, so every partition must first have given its share, even after a rebuild. */
  #mayObey({ ordered, sealing: { order }, marks }: Standing): boolean {
    if (!order || !ordered[this.partition]) return false;
    if (this.#awaited?.order !== order.id) this.#awaited = { order: order.id, barrier: new Barrier() };
    return this.#awaited.barrier.isPassed(marks);
  }

  /** A turn that obeys retention must be synced, as spans are removed on the strength of it. */
  async #turn(turn: Turn, obeying: boolean, stopping: AbortSignal | undefined): Promise<boolean> {
    const { ledger, keys, now } = turn;
    const until = performance.now() + LONGEST_TURN_MS;
    let committed: Promise<void> | undefined;
    for (;;) {
      let behind = await this.#passes(turn);
      if (obeying && turn.sealing.order?.id === this.#awaited?.order && (await obey(turn, this.tuning.pass)))
        behind = true;
      const confirm = await keys.save(ledger);
      await ledger.countArrivals(turn.arrivals.take());
      turn.progress.revision++;
      await ledger.putProgress(turn.progress);
      await committed;
      if (!behind || obeying || !ledger.commit || stopping?.aborted || performance.now() > until) {
        this.#totalsDueAt = await ledger.finish(now);
        // If the commit then fails, the index is thrown away.
        confirm();
        return behind;
      }
      committed = ledger.commit(now).then(confirm);
      // Its failure is met at the next commit.
      committed.catch(() => {});
    }
  }

  async #passes(turn: Turn): Promise<boolean> {
    const [pace, until] = [this.#pace, performance.now() + this.tuning.turnMs];
    let behind: boolean;
    do {
      const { progress, giants } = turn;
      const [position, row] = [progress.position - progress.backfill, progress.row];
      behind = await new Pass(turn, pace.size).run(pace.weight);
      pace.passed(turn.effort.reread, progress.position - progress.backfill - position, progress.row - row);
      for (const giant of giants.due()) await new Pass(turn, pace.size).resume(giants.take(giant));
    } while (behind && performance.now() < until);
    return behind;
  }
}
