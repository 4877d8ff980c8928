import type { Block, JournalPartition } from "../../lib/store/journal/journal";
import { SpanFilterBuilder } from "../../lib/store/journal/span-filters";
import type { PartitionWriter, Progress } from "../../lib/store/partition";

/** Takes a lane's blocks, and makes filters of their span ids. Throw it away if a turn fails. */
export class BlockFeed {
  readonly #fresh = new SpanFilterBuilder();
  readonly #old = new SpanFilterBuilder();
  /** Every span of the blocks that it last gave must be added to this. */
  stretch = this.#fresh;

  constructor(
    private readonly journal: JournalPartition,
    private readonly filterSpans: number,
  ) {}

  /** New blocks come first. A rebuild then works backwards, so that the present is right soonest. */
  async next(
    { ledger, progress }: { ledger: Pick<PartitionWriter, "putSpanFilter">; progress: Progress },
    workUnits: number,
  ): Promise<Block[]> {
    const filter = this.stretch.take(this.filterSpans);
    if (filter) await ledger.putSpanFilter(filter);

    const { position, backfill } = progress;
    const fresh = await this.journal.after(position, workUnits);
    progress.position = fresh.at(-1)?.position ?? position;
    if (fresh.length > 0 || backfill === 0) return this.#noted(fresh, this.#fresh, position, progress.position);
    const old = await this.journal.upTo(backfill, workUnits);
    const oldest = old.at(-1);
    progress.backfill = oldest ? oldest.position - oldest.workUnits : 0;
    return this.#noted(old, this.#old, progress.backfill, backfill);
  }

  #noted(blocks: Block[], stretch: SpanFilterBuilder, after: number, last: number): Block[] {
    this.stretch = stretch;
    stretch.extend({ from: after + 1, to: last + 1 });
    return blocks;
  }
}
