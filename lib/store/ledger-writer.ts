import { ByteWriter } from "../spans/bytes";
import { KeyIndex } from "./id-index/key-index";
import { PAGES } from "./id-index/key-pages";
import type { Partition } from "./partition";
import type { PartitionTransaction } from "./partition-transaction";
import type { Store } from "./store";
import { BlockFeed } from "./tables/block-feed";
import { createTransactionRunner, type TransactionRunner } from "./tables/table-transaction";
import { withTables } from "./tables/tables";
import { Transaction } from "./tables/transaction";

/** Sizes that affect speed and nothing else. Tests make them small. */
export interface StorageTuning {
  /** How many keys an epoch of the id index holds. */
  epochKeys: number;
  /** How many spans share one Bloom filter of their ids. */
  filterSpans: number;
  /** These two are described in `rollups/`. A writer thread always uses their defaults. */
  attemptsPerRollup?: number;
  largestRollupBytes?: number;
}

/** With 330 keys for each page of an epoch, a page of keys fills one page of the database. */
const STORAGE_TUNING: StorageTuning = { epochKeys: 330 * PAGES, filterSpans: 200_000 };

/** The only writer of one partition. It opens transactions, and holds the state that lasts from one to the next. */
export class LedgerWriter {
  readonly #partition: Partition;
  readonly #runner: TransactionRunner;
  readonly #bytes = new ByteWriter();
  #keys: KeyIndex | undefined;
  #feed: BlockFeed | undefined;

  /** Without a `thread`, the tables are written on the calling thread. */
  constructor(
    private readonly store: Store,
    private readonly index: number,
    thread?: TransactionRunner,
    private readonly tuning = STORAGE_TUNING,
  ) {
    this.#partition = store.partitions[index] as Partition;
    this.#runner =
      thread ?? createTransactionRunner(this.#partition, tuning.attemptsPerRollup, tuning.largestRollupBytes);
  }

  /**
   * What `work` writes between two commits is committed together, or not at all. `work` must end with `prepareCommit`
   * and `finish`. Unless `synced` is true, a power cut may undo a commit.
   */
  async write<T>(work: (transaction: PartitionTransaction) => Promise<T>, synced: boolean): Promise<T> {
    const { store, index, tuning } = this;
    try {
      return await this.#runner.write(async (tables) => {
        this.#keys ??= await KeyIndex.load(tables, withTables(this.#partition).readLatestTables(), tuning.epochKeys);
        this.#feed ??= new BlockFeed(this.#partition.journal, tuning.filterSpans);
        const progress = await tables.progress();
        const context = { store, partition: index, tables, progress, keys: this.#keys, bytes: this.#bytes };
        return work(new Transaction(context, this.#feed));
      }, synced);
    } catch (error) {
      // The state in memory may describe changes that were rolled back.
      this.#keys = this.#feed = undefined;
      this.#bytes.length = 0;
      throw error;
    }
  }
}
