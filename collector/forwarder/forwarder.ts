import type { Destination } from "../../lib/config/forward";
import { plural } from "../../lib/format";
import { CAP_BURST_MS } from "../../lib/forwarding/cap";
import { OutgoingSpans, walkBlocks } from "../../lib/forwarding/outgoing-spans";
import {
  addLoss,
  countSpansBetween,
  findNextArrival,
  loadProgress,
  type PlacedProgress,
  REMOVED_CAUSE,
} from "../../lib/forwarding/progress";
import { Sampler } from "../../lib/forwarding/sampler";
import { SentTraces } from "../../lib/forwarding/sent-traces";
import { Barrier, readPartitionStatuses } from "../../lib/store/accounting-status";
import { FORWARD_PROGRESS } from "../../lib/store/forwarding";
import { arrivalTime, type Block, isImported } from "../../lib/store/journal/journal";
import type { RecordChange } from "../../lib/store/records";
import { readSealing } from "../../lib/store/sealing/state";
import type { Store } from "../../lib/store/store";
import { Delivery } from "./delivery";
import type { Exporter } from "./exporter";

/** A forwarder that has caught up rests for this long, so that its requests and commits are few. */
export const PAUSE_MS = 500;
const WORK_UNITS_PER_ROUND = 16_000;
/** A block is stored within this time of its arrival, by any collector's clock. */
const STORED_WITHIN_MS = 60_000;
const LOG_EVERY_MS = 60_000;

/**
 * Sends the journal to one destination, a round at a time. A round's position is committed only after the destination has
 * answered all of it, so a crash can repeat a round but cannot lose one.
 */
export class Forwarder {
  readonly #sampler: Sampler | undefined;
  readonly #delivery: Delivery;
  #committed: PlacedProgress | undefined;
  /** The blocks up to these positions show in every operation. */
  #counted: number[] = [];
  #counting: { barrier: Barrier; ends: number[] } | undefined;
  #swept = "";
  #loggedAt = -Infinity;

  /** `startedAt` and the clock are epoch milliseconds. */
  constructor(
    private readonly store: Store,
    private readonly destination: Destination,
    exporter: Exporter,
    private readonly startedAt: number,
    private readonly clock = Date.now,
  ) {
    const { sample } = destination;
    this.#sampler = sample && new Sampler(store, sample);
    this.#delivery = new Delivery(exporter, sample?.maxSpansPerSecond, (cause) => this.#noteFailure(cause));
  }

  /** Returns whether the next round should follow without a pause. */
  async runRound(stop: AbortSignal): Promise<boolean> {
    const { store, destination } = this;
    if (!this.#committed) await this.#commit(await loadProgress(store, destination.name, this.startedAt));
    const { positions } = this.#committed as PlacedProgress;
    const due = await this.#readDueBlocks(positions);
    const sentTraces = new SentTraces(store.records, destination.name);
    // Retention records a sweep before it removes a block, so this order of reading misses no removal.
    if (await this.#passOverRemoved(sentTraces)) return true;
    if (due.every(({ length }) => length === 0)) return false;

    const blocks = due.map((own) => own.filter((block) => !isImported(block)));
    const outgoing = new OutgoingSpans();
    if (!this.#sampler) walkBlocks(blocks.flat(), (spans) => outgoing.add(spans));
    const chosen = blocks.some(({ length }) => length > 0)
      ? await this.#sampler?.choose({ blocks, positions }, sentTraces, outgoing, this.clock())
      : undefined;
    const delivered = await this.#delivery.deliver(outgoing.requests, stop);
    if (!delivered) return false;

    const progress = structuredClone(this.#committed as PlacedProgress);
    const { counts } = progress;
    progress.positions = positions.map((position, index) => due[index]?.at(-1)?.position ?? position);
    const nextArrival = (await findNextArrival(store, progress.positions)) ?? Infinity;
    progress.nextArrival = Math.max(progress.nextArrival, Math.min(nextArrival, this.clock() - STORED_WITHIN_MS));
    counts.received += chosen?.received ?? delivered.sent + delivered.rejected;
    counts.sent += delivered.sent;
    counts.capped += chosen?.capped ?? 0;
    if (chosen?.capped) progress.cappedAt = this.clock();
    this.#countLoss(progress, "rejected", delivered.rejected, delivered.cause);
    if (progress.failure && outgoing.requests.length > 0) {
      console.error(`goodput: the destination ${destination.name} answers again.`);
      progress.failure = null;
    }
    await this.#commit(progress, sentTraces.changes);
    return this.clock() - nextArrival > (destination.sample?.wait ?? 0) + PAUSE_MS;
  }

  async #commit(progress: PlacedProgress, others: RecordChange[] = []): Promise<void> {
    await this.store.records.commit([FORWARD_PROGRESS.put(progress), ...others]);
    this.#committed = progress;
  }

  async #readDueBlocks(positions: number[]): Promise<Block[][]> {
    const { partitions } = this.store;
    const workUnits = Math.ceil(WORK_UNITS_PER_ROUND / partitions.length);
    const limits = this.#sampler && (await this.#findSampledLimits(positions, workUnits));
    return Promise.all(
      partitions.map(({ journal }, index) => {
        const position = positions[index] as number;
        const wanted = limits ? (limits[index] as number) - position : workUnits;
        return wanted > 0 ? journal.after(position, wanted) : [];
      }),
    );
  }

  /** Returns, for each partition, the position of the last block that has been counted and has waited long enough. */
  async #findSampledLimits(positions: number[], workUnits: number): Promise<number[]> {
    const { store, destination } = this;
    const statuses = await readPartitionStatuses(store);
    this.#counting ??= { barrier: new Barrier(), ends: statuses.map(({ end }) => end) };
    if (this.#counting.barrier.isPassed(statuses)) [this.#counted, this.#counting] = [this.#counting.ends, undefined];
    const now = this.clock();
    // The cap is applied once a round, so a round must not cover a longer time than the cap is averaged over.
    const until = Math.min(
      now - (destination.sample?.wait ?? 0),
      ((await findNextArrival(store, positions)) ?? now) + CAP_BURST_MS / 2,
    );
    return Promise.all(
      store.partitions.map(async ({ journal }, index) => {
        let limit = positions[index] as number;
        for (const head of await journal.heads(limit, workUnits)) {
          // A block that was stored while a clock was ahead must not hold up the blocks after it.
          const isDue = arrivalTime(head) <= until || arrivalTime(head) > now + STORED_WITHIN_MS;
          if (!isDue || head.position > (this.#counted[index] ?? 0)) break;
          limit = head.position;
        }
        return limit;
      }),
    );
  }

  /** Moves past the blocks that retention has removed, and returns whether there were any. */
  async #passOverRemoved(sentTraces: SentTraces): Promise<boolean> {
    const { swept } = await readSealing(this.store);
    if (this.#swept !== String(swept)) await sentTraces.dropUpTo(swept);
    this.#swept = String(swept);
    const progress = structuredClone(this.#committed as PlacedProgress);
    const removed = countSpansBetween(progress.positions, swept);
    if (removed === 0) return false;
    progress.positions = progress.positions.map((position, index) => Math.max(position, swept[index] ?? 0));
    this.#countLoss(progress, "removed", removed, REMOVED_CAUSE);
    await this.#commit(progress);
    return true;
  }

  #countLoss(progress: PlacedProgress, kind: "rejected" | "removed", spans: number, cause: string): void {
    if (spans === 0) return;
    progress.counts[kind] += spans;
    addLoss(progress, spans, cause, this.clock());
    if (performance.now() - this.#loggedAt < LOG_EVERY_MS) return;
    this.#loggedAt = performance.now();
    console.error(
      `goodput: ${plural(spans, "span")} did not reach the destination ${this.destination.name}: ${cause}.`,
    );
  }

  async #noteFailure(cause: string): Promise<void> {
    const progress = this.#committed as PlacedProgress;
    if (progress.failure?.cause === cause) return;
    if (!progress.failure)
      console.error(
        `goodput: the destination ${this.destination.name} fails, so its spans wait in the journal: ${cause}.`,
      );
    progress.failure = { since: progress.failure?.since ?? this.clock(), cause };
    await this.#commit(progress).catch((error) =>
      this.store.faults.report("a failure of forwarding cannot be stored", error),
    );
  }
}
