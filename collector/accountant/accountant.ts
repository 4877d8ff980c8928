import type { Rules } from "../../lib/ledger/rules/counting-rules";
import { type AccountingStatus, Barrier, readAccountingStatus } from "../../lib/store/accounting-status";
import type { LedgerWriter } from "../../lib/store/ledger-writer";
import type { Kept } from "../../lib/store/sealing/kept";
import { readSealing } from "../../lib/store/sealing/state";
import type { Store } from "../../lib/store/store";
import { ArrivalLog } from "./arrival-log";
import type { Cycle } from "./cycle";
import { DEFERRAL_LIMITS, type DeferralLimits, LargeGroups } from "./large-groups";
import { carryOutOrder } from "./orders/carry-out";
import { AccountingPass } from "./pass";
import { PassPacing } from "./pass-pacing";

/** Sizes that affect speed and nothing else. */
export interface AccountantTuning {
  /** The work units of the blocks that one pass takes. */
  pass: number;
  /** Passes are added to one commit for this long. */
  cycleMs: number;
  deferral: DeferralLimits;
}

const TUNING: AccountantTuning = { pass: 4096, cycleMs: 300, deferral: DEFERRAL_LIMITS };

/** A cycle has one time and one view of retention, so it must end. It is long because its end waits for the writer. */
const LONGEST_CYCLE_MS = 10_000;

/** Brings one partition of the ledger up to date with the journal. */
export class Accountant {
  #largeGroups: LargeGroups | undefined;
  readonly #pace: PassPacing;
  #totalsDueAt = Infinity;
  #awaitedOrder: { order: number; barrier: Barrier } | undefined;

  constructor(
    private readonly store: Store,
    private readonly partition: number,
    private readonly rules: Rules,
    private readonly ledgerWriter: LedgerWriter,
    private readonly tuning = TUNING,
  ) {
    this.#pace = new PassPacing(tuning.pass);
  }

  /** Runs one cycle, and returns the milliseconds to rest before the next cycle. `now` is epoch microseconds. */
  async work(now: number, knownStatus?: AccountingStatus, stopping?: AbortSignal): Promise<number> {
    const status = knownStatus ?? (await readAccountingStatus(this.store, now));
    const carryingOutOrder = this.#mayCarryOutOrder(status);
    const began = performance.now();
    // All deferred work counts as a backlog of 1. It is no reason to start a cycle until it is due.
    const backlog =
      (status.backlogs[this.partition] ?? 0) - Number(this.#largeGroups?.all.some(({ waiting }) => waiting) ?? 0);
    const isDue = backlog > 0 || now >= this.#totalsDueAt || this.#largeGroups?.listDue().length;
    if (!isDue && !carryingOutOrder) return this.store.pollMs;
    try {
      const behind = await this.ledgerWriter.write(async (ledger) => {
        const { store, partition, rules } = this;
        const isNew = !this.#largeGroups;
        this.#largeGroups ??= new LargeGroups(this.tuning.deferral);
        const cycle: Cycle = {
          store,
          partition,
          rules,
          now,
          ledger,
          progress: ledger.progress,
          sealing: await readSealing(store),
          largeGroups: this.#largeGroups,
          arrivals: new ArrivalLog(),
          effort: { lastRow: 0, reread: 0 },
          mayExpire: true,
        };
        store.strings.beginSearch(cycle.sealing.termSearch);
        if (cycle.progress.restoresKept) await this.#restoreKept(cycle);
        // An earlier accountant may have left deferred work. Some of it may be done, but repeating it changes nothing.
        if (isNew) await new AccountingPass(cycle, this.#pace.size).resume(await ledger.messages.loadDeferred());
        return this.#runCycle(cycle, carryingOutOrder, stopping);
      }, carryingOutOrder);
      return behind ? 0 : Math.max(this.store.pollMs, this.#pace.restAfter(performance.now() - began));
    } catch (error) {
      // These may describe changes that were rolled back.
      this.#largeGroups = undefined;
      this.#awaitedOrder = undefined;
      throw error;
    }
  }

  async #restoreKept(cycle: Cycle): Promise<void> {
    const { ledger, progress } = cycle;
    const next = (after: number): Promise<Kept[]> => ledger.kept.list(after, this.tuning.pass);
    for (let kept = await next(-1); kept.length > 0; kept = await next((kept.at(-1) as Kept).hash))
      await new AccountingPass(cycle, this.#pace.size).restore(kept.flatMap(({ operation }) => operation ?? []));
    progress.restoresKept = false;
  }

  /**
   * Sealing is permanent, so every partition must first have sent its share of each operation, even after a rebuild.
   */
  #mayCarryOutOrder({ hasOrder, sealing: { order }, partitions }: AccountingStatus): boolean {
    if (!order || !hasOrder[this.partition]) return false;
    if (this.#awaitedOrder?.order !== order.id) this.#awaitedOrder = { order: order.id, barrier: new Barrier() };
    return this.#awaitedOrder.barrier.isPassed(partitions);
  }

  /**
   * Returns whether work is left. A cycle that carries out an order must be synced, because retention removes spans
   * once the cycle has committed.
   */
  async #runCycle(cycle: Cycle, carryingOutOrder: boolean, stopping: AbortSignal | undefined): Promise<boolean> {
    const { ledger, now } = cycle;
    const until = performance.now() + LONGEST_CYCLE_MS;
    for (;;) {
      let behind = await this.#runPasses(cycle);
      if (
        carryingOutOrder &&
        cycle.sealing.order?.id === this.#awaitedOrder?.order &&
        (await carryOutOrder(cycle, this.tuning.pass))
      )
        behind = true;
      await ledger.totals.countArrivals(cycle.arrivals.take());
      await ledger.prepareCommit();
      if (!behind || carryingOutOrder || !ledger.commitAndContinue || stopping?.aborted || performance.now() > until) {
        this.#totalsDueAt = await ledger.finish(now);
        return behind;
      }
      ledger.commitAndContinue(now);
    }
  }

  async #runPasses(cycle: Cycle): Promise<boolean> {
    const [pace, until] = [this.#pace, performance.now() + this.tuning.cycleMs];
    let behind: boolean;
    do {
      const { progress, largeGroups } = cycle;
      const [position, row] = [progress.position - progress.backfill, progress.row];
      behind = await new AccountingPass(cycle, pace.size).run(pace.workUnits);
      pace.recordPass(cycle.effort.reread, progress.position - progress.backfill - position, progress.row - row);
      for (const largeGroup of largeGroups.listDue())
        await new AccountingPass(cycle, pace.size).resume(largeGroups.take(largeGroup));
    } while (behind && performance.now() < until);
    return behind;
  }
}
