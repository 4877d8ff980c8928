import { SpanFilterBuilder } from "../id-index/span-filters";
import type { Block, JournalPartition } from "../journal/journal";
import type { BlockTransaction } from "../partition-transaction";
import type { Range } from "../ranges";
import type { TransactionContext } from "./context";

/**
 * Takes blocks from one partition's journal, and builds Bloom filters of their span ids. A filter takes many
 * transactions to fill. Throw the feed away if a transaction fails.
 */
export class BlockFeed {
  readonly #newSpans = new SpanFilterBuilder();
  readonly #rebuiltSpans = new SpanFilterBuilder();
  /** Every span of the blocks that `next` last returned must be added to this builder. */
  filterBuilder = this.#newSpans;

  constructor(
    private readonly journal: JournalPartition,
    private readonly filterSpans: number,
  ) {}

  /** New blocks come first. A rebuild then works backwards, so that recent figures are correct soonest. */
  async next({ tables, progress }: TransactionContext, workUnits: number): Promise<Block[]> {
    const filter = this.filterBuilder.take(this.filterSpans);
    if (filter) await tables.putSpanFilter(filter);

    const { position, backfill } = progress;
    const newBlocks = await this.journal.after(position, workUnits);
    progress.position = newBlocks.at(-1)?.position ?? position;
    if (newBlocks.length > 0 || backfill === 0) {
      this.#extendFilter(this.#newSpans, position, progress.position);
      return newBlocks;
    }
    const oldBlocks = await this.journal.upTo(backfill, workUnits);
    const oldest = oldBlocks.at(-1);
    progress.backfill = oldest ? oldest.position - oldest.workUnits : 0;
    this.#extendFilter(this.#rebuiltSpans, progress.backfill, backfill);
    return oldBlocks;
  }

  #extendFilter(builder: SpanFilterBuilder, after: number, last: number): void {
    this.filterBuilder = builder;
    builder.extend({ from: after + 1, to: last + 1 });
  }
}

/** Binds a feed to one transaction. */
export class Blocks implements BlockTransaction {
  constructor(
    private readonly context: TransactionContext,
    private readonly feed: BlockFeed,
  ) {}

  takeNext(workUnits: number): Promise<Block[]> {
    return this.feed.next(this.context, workUnits);
  }

  indexSpan(spanId: string): void {
    this.feed.filterBuilder.add(spanId);
  }

  dropSpanIndex(positions: Range): Promise<void> {
    return this.context.tables.dropSpanFilters(positions);
  }
}
