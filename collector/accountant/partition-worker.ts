import type { Rules } from "../../lib/ledger/rules/counting-rules";
import { readAccountingStatus } from "../../lib/store/accounting-status";
import { LedgerWriter } from "../../lib/store/ledger-writer";
import type { Lease, Store } from "../../lib/store/store";
import type { LedgerWriterThread } from "../writer/writer-thread";
import { Accountant } from "./accountant";

const REBALANCE_MS = 1000;

/** Runs the accountants of this process. All running processes take an equal share of the partitions. */
export class PartitionWorker {
  readonly #held = new Map<number, { lease: Lease; accountant: Accountant }>();
  #rebalancedAt = -Infinity;
  #reclaimAt = 0;

  /**
   * A command's `standIn` works only while no server does. Without a `writerThread`, the ledger is written on this
   * thread.
   */
  constructor(
    private readonly store: Store,
    private readonly rules: Rules,
    private readonly role: { standIn: boolean; removes: boolean },
    private readonly writerThread: LedgerWriterThread | undefined,
  ) {}

  /** Runs one cycle for each partition, and returns the milliseconds to rest. */
  async runRound(stopping: AbortSignal): Promise<number> {
    for (const [partition, { lease }] of this.#held) if (lease.lost.aborted) this.#held.delete(partition);
    if (performance.now() - this.#rebalancedAt > REBALANCE_MS) await this.#rebalance();
    if (this.#held.size === 0) return REBALANCE_MS / 4;
    const now = Date.now() * 1000;
    const { removes } = this.role;
    const status = await readAccountingStatus(this.store, now);
    if (!removes) status.hasOrder.fill(false);
    const cycles = Array.from(this.#held.values(), ({ accountant }) => accountant.work(now, status, stopping));
    await Promise.allSettled(cycles);
    const rest = Math.min(...(await Promise.all(cycles)));
    if (removes && status.sealing.order && performance.now() > this.#reclaimAt && !(await this.store.disk?.reclaim()))
      this.#reclaimAt = performance.now() + REBALANCE_MS;
    return rest;
  }

  async release(): Promise<void> {
    await Promise.all(Array.from(this.#held.values(), ({ lease }) => lease.release()));
  }

  async #rebalance(): Promise<void> {
    this.#rebalancedAt = performance.now();
    const { length } = this.store.partitions;
    const { held, sharers } = await this.store.leases(!this.role.standIn);
    const fairShare = this.role.standIn && sharers > 0 ? 0 : Math.ceil(length / (sharers || 1));
    for (const [partition, { lease }] of [...this.#held].slice(fairShare)) {
      this.#held.delete(partition);
      await lease.release();
    }
    for (let partition = 0; partition < length && this.#held.size < fairShare; partition++) {
      const lease =
        held.includes(partition) || this.#held.has(partition) ? undefined : await this.store.lease(partition);
      if (!lease) continue;
      const ledgerWriter = new LedgerWriter(lease.store, partition, this.writerThread);
      this.#held.set(partition, {
        lease,
        accountant: new Accountant(lease.store, partition, this.rules, ledgerWriter),
      });
    }
  }
}
