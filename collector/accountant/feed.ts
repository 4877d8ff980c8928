import { Stretch } from "../../lib/store/span-filters";
import type { Block, Lane, PartitionWriter, Progress } from "../../lib/store/store";

/** Takes a lane's blocks, and makes filters of their span ids. Throw it away if a turn fails. */
export class Feed {
  readonly #fresh = new Stretch();
  readonly #old = new Stretch();
  /** Every span of the blocks that it last gave must be added to this. */
  stretch = this.#fresh;

  constructor(
    private readonly lane: Lane,
    private readonly filterSpans: number,
  ) {}

  /** New blocks come first. A rebuild then works backwards, so that the present is right soonest. */
  async next(
    { ledger, progress }: { ledger: Pick<PartitionWriter, "putSpanFilter">; progress: Progress },
    weight: number,
  ): Promise<Block[]> {
    const filter = this.stretch.take(this.filterSpans);
    if (filter) await ledger.putSpanFilter(filter);

    const { position, backfill } = progress;
    const fresh = await this.lane.after(position, weight);
    progress.position = fresh.at(-1)?.position ?? position;
    if (fresh.length > 0 || backfill === 0) return this.#noted(fresh, this.#fresh, position, progress.position);
    const old = await this.lane.upTo(backfill, weight);
    const oldest = old.at(-1);
    progress.backfill = oldest ? oldest.position - oldest.weight : 0;
    return this.#noted(old, this.#old, progress.backfill, backfill);
  }

  #noted(blocks: Block[], stretch: Stretch, after: number, last: number): Block[] {
    this.stretch = stretch;
    stretch.extend({ from: after + 1, to: last + 1 });
    return blocks;
  }
}
