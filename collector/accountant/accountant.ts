import type { Rules } from "../../lib/ledger/rules/counting-rules";
import { ByteWriter } from "../../lib/spans/bytes";
import { type AccountingStatus, Barrier, readAccountingStatus } from "../../lib/store/accounting-status";
import { KeyIndex } from "../../lib/store/id-index/key-index";
import { PAGES } from "../../lib/store/id-index/key-pages";
import type { Partition } from "../../lib/store/partition";
import type { Kept } from "../../lib/store/sealing/kept";
import { readSealing } from "../../lib/store/sealing/state";
import type { Store } from "../../lib/store/store";
import type { LedgerWriter } from "../writer/ledger-writer";
import { ArrivalLog } from "./arrival-log";
import { BlockFeed } from "./block-feed";
import type { Cycle } from "./cycle";
import { loadDeferredWork } from "./deferred-work";
import { DEFERRAL_LIMITS, type DeferralLimits, LargeGroups } from "./large-groups";
import { carryOutOrder } from "./orders/carry-out";
import { PassPacing } from "./pace";
import { AccountingPass } from "./pass";

/** Sizes that affect speed and nothing else. */
export interface Tuning {
  /** The weight of the blocks taken in one pass. */
  pass: number;
  /** Passes are added to one commit for this long. */
  cycleMs: number;
  /** By default, as many as let a page of keys fill one of the database. */
  epochKeys: number;
  /** How many spans share a filter of their ids. */
  filterSpans: number;
  deferral: DeferralLimits;
}

const TUNING: Tuning = {
  pass: 4096,
  cycleMs: 300,
  epochKeys: 330 * PAGES,
  filterSpans: 200_000,
  deferral: DEFERRAL_LIMITS,
};

/** A turn has one time, and one view of retention, so it cannot go on for ever. But its end waits for the clerk. */
const LONGEST_CYCLE_MS = 10_000;

/** Brings one partition of the ledger up to date with the journal. */
export class Accountant {
  readonly #bytes = new ByteWriter();
  #keys: KeyIndex | undefined;
  #feed: BlockFeed | undefined;
  #largeGroups: LargeGroups | undefined;
  readonly #pace: PassPacing;
  #totalsDueAt = Infinity;
  #awaited: { order: number; barrier: Barrier } | undefined;

  constructor(
    private readonly store: Store,
    private readonly partition: number,
    private readonly rules: Rules,
    private readonly ledgerWriter: LedgerWriter,
    private readonly tuning = TUNING,
  ) {
    this.#pace = new PassPacing(tuning.pass);
  }

  /** Takes a turn, and gives the milliseconds to rest before the next. `now` is epoch microseconds. */
  async work(now: number, known?: AccountingStatus, stopping?: AbortSignal): Promise<number> {
    const status = known ?? (await readAccountingStatus(this.store, now));
    const carryingOutOrder = this.#mayCarryOutOrder(status);
    const began = performance.now();
    // What waits for giants counts as one.
    const backlog =
      (status.backlogs[this.partition] ?? 0) - Number(this.#largeGroups?.all.some(({ waiting }) => waiting) ?? 0);
    const isDue = backlog > 0 || now >= this.#totalsDueAt || this.#largeGroups?.due().length;
    if (!isDue && !carryingOutOrder) return this.store.pollMs;
    try {
      const behind = await this.ledgerWriter.write(async (ledger) => {
        const { store, partition, rules } = this;
        this.#keys ??= await KeyIndex.load(
          ledger,
          (store.partitions[partition] as Partition).readLatest(),
          this.tuning.epochKeys,
        );
        this.#feed ??= new BlockFeed((store.partitions[partition] as Partition).journal, this.tuning.filterSpans);
        const isNew = !this.#largeGroups;
        this.#largeGroups ??= new LargeGroups(this.tuning.deferral);
        const cycle: Cycle = {
          store,
          partition,
          rules,
          now,
          ledger,
          progress: await ledger.progress(),
          sealing: await readSealing(store),
          keys: this.#keys,
          feed: this.#feed,
          largeGroups: this.#largeGroups,
          bytes: this.#bytes,
          arrivals: new ArrivalLog(),
          effort: { lastRow: 0, reread: 0 },
          mayExpire: true,
        };
        store.strings.beginSearch(cycle.sealing.stringSearch);
        if (cycle.progress.restoresKept) await this.#restoreKept(cycle);
        if (isNew) await new AccountingPass(cycle, this.#pace.size).resume(await loadDeferredWork(cycle));
        return this.#cycle(cycle, carryingOutOrder, stopping);
      }, carryingOutOrder);
      return behind ? 0 : Math.max(this.store.pollMs, this.#pace.restAfter(performance.now() - began));
    } catch (error) {
      // They may describe what was rolled back.
      this.#keys = this.#feed = this.#largeGroups = undefined;
      this.#awaited = undefined;
      this.#bytes.length = 0;
      throw error;
    }
  }

  async #restoreKept(cycle: Cycle): Promise<void> {
    const { ledger, progress } = cycle;
    const next = (after: number): Promise<Kept[]> => ledger.kept(after, this.tuning.pass);
    for (let kept = await next(-1); kept.length > 0; kept = await next((kept.at(-1) as Kept).hash))
      await new AccountingPass(cycle, this.#pace.size).restore(kept.flatMap(({ operation }) => operation ?? []));
    progress.restoresKept = false;
  }

  /** An operation is sealed for good, so every partition must first have given its share, even after a rebuild. */
  #mayCarryOutOrder({ ordered, sealing: { order }, marks }: AccountingStatus): boolean {
    if (!order || !ordered[this.partition]) return false;
    if (this.#awaited?.order !== order.id) this.#awaited = { order: order.id, barrier: new Barrier() };
    return this.#awaited.barrier.isPassed(marks);
  }

  /** A turn that obeys retention must be synced, as spans are removed on the strength of it. */
  async #cycle(cycle: Cycle, carryingOutOrder: boolean, stopping: AbortSignal | undefined): Promise<boolean> {
    const { ledger, keys, now } = cycle;
    const until = performance.now() + LONGEST_CYCLE_MS;
    let committed: Promise<void> | undefined;
    for (;;) {
      let behind = await this.#passes(cycle);
      if (
        carryingOutOrder &&
        cycle.sealing.order?.id === this.#awaited?.order &&
        (await carryOutOrder(cycle, this.tuning.pass))
      )
        behind = true;
      const confirm = await keys.save(ledger);
      await ledger.countArrivals(cycle.arrivals.take());
      cycle.progress.revision++;
      await ledger.putProgress(cycle.progress);
      await committed;
      if (!behind || carryingOutOrder || !ledger.commit || stopping?.aborted || performance.now() > until) {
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

  async #passes(cycle: Cycle): Promise<boolean> {
    const [pace, until] = [this.#pace, performance.now() + this.tuning.cycleMs];
    let behind: boolean;
    do {
      const { progress, largeGroups } = cycle;
      const [position, row] = [progress.position - progress.backfill, progress.row];
      behind = await new AccountingPass(cycle, pace.size).run(pace.workUnits);
      pace.passed(cycle.effort.reread, progress.position - progress.backfill - position, progress.row - row);
      for (const largeGroup of largeGroups.due())
        await new AccountingPass(cycle, pace.size).resume(largeGroups.take(largeGroup));
    } while (behind && performance.now() < until);
    return behind;
  }
}
