// The half of a transaction that runs on the accountant's thread. It finds rows through the id index, and encodes
// and decodes them. `table-transaction.ts` is the other half.

import type { Progress } from "../partition";
import type {
  BlockTransaction,
  KeptTransaction,
  MessageTransaction,
  OperationTransaction,
  PartitionTransaction,
  TotalsTransaction,
  TraceTransaction,
} from "../partition-transaction";
import { collectSealedAdditions } from "../rollups/sealed-additions";
import { forgetDay } from "../rollups/sealed-totals";
import { WIDTHS } from "../rollups/sum-range";
import { SECOND } from "../time-units";
import { type BlockFeed, Blocks } from "./block-feed";
import type { TransactionContext } from "./context";
import { markUsedStrings } from "./mark-strings";
import { Messages } from "./messages";
import { Operations } from "./operations";
import type { TableTransaction } from "./table-transaction";
import { Traces } from "./traces";

const openKept = (tables: TableTransaction): KeptTransaction => ({
  list: (after, limit) => tables.listKept(after, limit),
  find: (hashes) => tables.findKept(hashes),
  save: (kept) => tables.putKept(kept),
  remove: (hashes) => tables.dropKept(hashes),
});

const openTotals = (tables: TableTransaction): TotalsTransaction => ({
  seal: (accounts) => collectSealedAdditions(accounts).writeTo(tables),
  // Where a rollup is missing, a query reads narrower ones. So the rollups can simply be dropped, which is quicker
  // than subtracting each operation from them.
  async prepareRemoval({ from, to }) {
    for (const width of WIDTHS) {
      const length = width * SECOND;
      await tables.dropRollups(width, { from: Math.floor(from / length), to: Math.ceil(to / length) });
    }
  },
  forgetDay: (day) => forgetDay(tables, day),
  countArrivals: (counts) => tables.countArrivals(counts),
});

export class Transaction implements PartitionTransaction {
  readonly progress: Progress;
  readonly blocks: BlockTransaction;
  readonly traces: TraceTransaction;
  readonly operations: OperationTransaction;
  readonly kept: KeptTransaction;
  readonly totals: TotalsTransaction;
  readonly messages: MessageTransaction;
  readonly commitAndContinue: ((now: number) => void) | undefined;

  /** Tells the id index that what `prepareCommit` last saved has been committed. */
  #confirmKeys = (): void => {};
  #pendingCommit: Promise<void> | undefined;

  constructor(
    private readonly context: TransactionContext,
    feed: BlockFeed,
  ) {
    const { tables } = context;
    this.progress = context.progress;
    this.blocks = new Blocks(context, feed);
    this.traces = new Traces(context);
    this.operations = new Operations(context);
    this.kept = openKept(tables);
    this.totals = openTotals(tables);
    this.messages = new Messages(context);
    this.commitAndContinue = tables.commit && ((now) => this.#startCommit(now));
  }

  compactIdIndex(): Promise<boolean> {
    const { keys, tables, progress } = this.context;
    return keys.dropOldestEpoch(tables, progress);
  }

  markUsedStrings(cursor: number, limit: number): Promise<number | undefined> {
    return markUsedStrings(this.context, cursor, limit);
  }

  async prepareCommit(): Promise<void> {
    const { keys, tables, progress } = this.context;
    this.#confirmKeys = await keys.save(tables);
    progress.revision++;
    await tables.putProgress(progress);
    await this.#pendingCommit;
  }

  async finish(now: number): Promise<number> {
    const dueAt = await this.context.tables.finish(now);
    // The commit is still to come. If it fails, `LedgerWriter` throws the id index away.
    this.#confirmKeys();
    return dueAt;
  }

  #startCommit(now: number): void {
    this.#pendingCommit = this.context.tables.commit?.(now).then(this.#confirmKeys);
    // The next `prepareCommit` reports a failure. Until then, the failure must not count as unhandled.
    this.#pendingCommit?.catch(() => {});
  }
}
