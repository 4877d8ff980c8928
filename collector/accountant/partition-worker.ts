import type { Rules } from "../../lib/ledger/rules/counting-rules";
import { readAccountingStatus } from "../../lib/store/accounting-status";
import type { Partition } from "../../lib/store/partition";
import type { Lease, Store } from "../../lib/store/store";
import { createLedgerWriter, type LedgerWriter } from "../writer/ledger-writer";
import { Accountant } from "./accountant";

const SHARING_MS = 1000;

/** The partitions that this process keeps: an equal share of them, by however many processes there are just now. */
export class PartitionWorker {
  readonly #held = new Map<number, { lease: Lease; accountant: Accountant }>();
  #sharedAt = -Infinity;
  #reclaimAt = 0;

  /** A command's `standIn` works only while no server does. Without a `clerk`, each partition's is on this thread. */
  constructor(
    private readonly store: Store,
    private readonly rules: Rules,
    private readonly role: { standIn: boolean; removes: boolean },
    private readonly ledgerWriter: LedgerWriter | undefined,
  ) {}

  /** Gives each partition a turn, and then the milliseconds to rest. */
  async round(stopping: AbortSignal): Promise<number> {
    for (const [partition, { lease }] of this.#held) if (lease.lost.aborted) this.#held.delete(partition);
    if (performance.now() - this.#sharedAt > SHARING_MS) await this.#reshare();
    if (this.#held.size === 0) return SHARING_MS / 4;
    const now = Date.now() * 1000;
    const { removes } = this.role;
    const status = await readAccountingStatus(this.store, now);
    if (!removes) status.ordered.fill(false);
    const turns = Array.from(this.#held.values(), ({ accountant }) => accountant.work(now, status, stopping));
    await Promise.allSettled(turns);
    const rest = Math.min(...(await Promise.all(turns)));
    if (removes && status.sealing.order && performance.now() > this.#reclaimAt && !(await this.store.disk?.reclaim()))
      this.#reclaimAt = performance.now() + SHARING_MS;
    return rest;
  }

  async release(): Promise<void> {
    await Promise.all(Array.from(this.#held.values(), ({ lease }) => lease.release()));
  }

  async #reshare(): Promise<void> {
    this.#sharedAt = performance.now();
    const { length } = this.store.partitions;
    const { held, sharers } = await this.store.leases(!this.role.standIn);
    const fair = this.role.standIn && sharers > 0 ? 0 : Math.ceil(length / (sharers || 1));
    for (const [partition, { lease }] of [...this.#held].slice(fair)) {
      this.#held.delete(partition);
      await lease.release();
    }
    for (let partition = 0; partition < length && this.#held.size < fair; partition++) {
      const lease =
        held.includes(partition) || this.#held.has(partition) ? undefined : await this.store.lease(partition);
      if (!lease) continue;
      const ledgerWriter = this.ledgerWriter ?? createLedgerWriter(lease.store.partitions[partition] as Partition);
      this.#held.set(partition, {
        lease,
        accountant: new Accountant(lease.store, partition, this.rules, ledgerWriter),
      });
    }
  }
}
