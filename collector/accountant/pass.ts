import { setImmediate } from "node:timers/promises";
import { sum } from "../../lib/collections";
import type { LinkMessage } from "../../lib/ledger/assembly/link-messages";
import { operationHash, partitionForHash, traceHash } from "../../lib/store/hashes";
import type { Block } from "../../lib/store/journal/journal";
import type { Partition } from "../../lib/store/partition";
import type { KeptOperation } from "../../lib/store/sealing/kept";
import type { DeferredWork } from "../../lib/store/stored";
import { AssembledTraces } from "./assembled-traces";
import { addChange, type ChangedOperations } from "./changed-operations";
import type { Cycle } from "./cycle";
import { deferOperations, deferTraces, dropResumedWork, resumeDeferredWork } from "./deferred-work";
import { HashedMap } from "./hashed-map";
import { BufferedSpans, type IncomingSpans, readIncomingSpans } from "./incoming-spans";
import { receivePartitionMessages, sendPartitionMessages } from "./partition-messages";
import { updateOperations } from "./update-operations";
import { updateTraces } from "./update-traces";

/** When more operations than this have changed, they are accounted for before the end of a large pass. */
const MOST_WAITING = 40_000;
/** A large pass is at least this many times the size of an ordinary pass. */
const FEWEST_PARTS = 3;

const sumWorkUnits = (blocks: Block[]): number => sum(blocks.map(({ workUnits }) => workUnits));

/**
 * A pass takes some blocks, with any messages, resolutions and deadlines that are due. It updates the traces, and then
 * accounts for every operation that has changed.
 */
export class AccountingPass {
  #changed: ChangedOperations = new HashedMap();
  readonly #assembled = new AssembledTraces();
  #linkMessages: LinkMessage[] = [];
  #resuming = false;

  /** `size` is the work units of an ordinary pass. */
  constructor(
    private readonly cycle: Cycle,
    private readonly size: number,
  ) {}

  /** Takes up to about `workUnits` of blocks. Returns whether work is left. */
  async run(workUnits: number): Promise<boolean> {
    const { cycle, size } = this;
    const { store, partition, progress } = cycle;
    cycle.effort = { lastRow: progress.row, reread: 0 };
    const waiting =
      workUnits < FEWEST_PARTS * size
        ? 0
        : progress.backfill + (await (store.partitions[partition] as Partition).journal.end()) - progress.position;
    const parts = Math.ceil(Math.min(workUnits, waiting) / size);
    const full = await (parts >= FEWEST_PARTS ? this.#takeLarge(parts) : this.#takeOrdinary(workUnits));

    const received: ChangedOperations = new HashedMap();
    this.#linkMessages = this.#linkMessages.concat(await receivePartitionMessages(cycle, received));
    await this.#deliverLinkMessages();
    for (const change of received.values) addChange(this.#changed, change);
    const others = Math.max(await this.#addResolutions(), await this.#addExpired());
    await this.#updateOperations();
    return full || others >= size || received.size >= size / 8 || progress.backfill > 0;
  }

  /** Accounts for deferred work. Nothing that follows from that work is deferred again. */
  async resume(deferred: DeferredWork): Promise<void> {
    const incoming: IncomingSpans = new HashedMap();
    this.#resuming = true;
    await this.#updateTraces(incoming, await resumeDeferredWork(this.cycle, [deferred], incoming, this.#changed));
    await this.#deliverLinkMessages();
    await this.#updateOperations();
    await dropResumedWork(this.cycle);
  }

  /**
   * Adds the kept operations of an earlier ledger to this ledger. Each operation sends a claim for its spans to its
   * traces.
   */
  async restore(operations: KeptOperation[]): Promise<void> {
    for (const { key, account, spans, excluded } of operations) {
      addChange(this.#changed, { key, traces: [], resolution: undefined, sealed: { excluded } });
      for (const [to, spanIds] of Object.entries(spans))
        this.#linkMessages.push({
          to,
          id: `claim of ${key.text}`,
          claim: { key, spanIds, from: account.startedAt, to: account.endedAt },
        });
    }
    await this.#deliverLinkMessages();
    await this.#updateOperations();
  }

  async #updateOperations(): Promise<void> {
    if (!this.#resuming) await deferOperations(this.cycle, this.#changed);
    await updateOperations(this.cycle, this.#changed, this.#assembled);
  }

  async #takeOrdinary(workUnits: number): Promise<boolean> {
    const blocks = await this.cycle.ledger.blocks.takeNext(workUnits);
    await this.#updateTraces(readIncomingSpans(this.cycle, blocks), []);
    return sumWorkUnits(blocks) >= workUnits;
  }

  /** Traces that arrive in pieces are gathered first, so that each trace is read again only once. */
  async #takeLarge(count: number): Promise<boolean> {
    const { cycle, size } = this;
    let parts: BufferedSpans | undefined;
    let [taken, full] = [0, true];
    while (full && taken < count * size) {
      const blocks = await cycle.ledger.blocks.takeNext(size);
      if (cycle.effort.reread > taken / 4) parts ??= new BufferedSpans(count);
      if (parts) parts.add(cycle, blocks);
      else await this.#takePart(readIncomingSpans(cycle, blocks));
      taken += sumWorkUnits(blocks);
      full = sumWorkUnits(blocks) >= size;
      // This lets the writer thread's reply to the last commit arrive, so that the commit's rows can be freed.
      await setImmediate();
    }
    for (const incoming of parts ?? []) await this.#takePart(incoming);
    return full;
  }

  /** Only a new operation that arrived whole is accounted for at once. Any other may have spans in the next part. */
  async #takePart(incoming: IncomingSpans): Promise<void> {
    const { cycle } = this;
    const whole: ChangedOperations = new HashedMap();
    await this.#updateTraces(incoming, [], whole);
    await updateOperations(cycle, whole, this.#assembled, this.#changed);
    if (this.#changed.size > MOST_WAITING) {
      await sendPartitionMessages(cycle, this.#changed, []);
      await this.#updateOperations();
      this.#changed = new HashedMap();
    }
    this.#assembled.forgetSmall();
  }

  async #updateTraces(incoming: IncomingSpans, linkMessages: LinkMessage[], whole?: ChangedOperations): Promise<void> {
    const delivered = await (this.#resuming
      ? this.#prependDeferred(incoming, linkMessages)
      : deferTraces(this.cycle, incoming, linkMessages));
    for (const linkMessage of await updateTraces(this.cycle, incoming, delivered, {
      changed: whole ?? this.#changed,
      later: whole && this.#changed,
      assembled: this.#assembled,
    }))
      this.#linkMessages.push(linkMessage);
  }

  /** A link message replaces an earlier one, so it must not overtake the deferred link messages to the same trace. */
  async #prependDeferred(incoming: IncomingSpans, linkMessages: LinkMessage[]): Promise<LinkMessage[]> {
    const { largeGroups } = this.cycle;
    const addressed = new Set(linkMessages.map(({ to }) => to));
    const deferred = largeGroups.all
      .filter(({ name, waiting }) => waiting && addressed.has(name))
      .map((largeGroup) => largeGroups.take(largeGroup));
    return (await resumeDeferredWork(this.cycle, deferred, incoming, this.#changed)).concat(linkMessages);
  }

  /**
   * Handling a link message can produce more of them, so loop until none is left. The link messages for traces in other
   * partitions are sent in partition messages.
   */
  async #deliverLinkMessages(): Promise<void> {
    const outgoing: LinkMessage[] = [];
    while (this.#linkMessages.length > 0) {
      const own: LinkMessage[] = [];
      for (const linkMessage of this.#linkMessages.splice(0))
        (this.#owns(traceHash(linkMessage.to)) ? own : outgoing).push(linkMessage);
      if (own.length > 0) await this.#updateTraces(new HashedMap(), own);
    }
    await sendPartitionMessages(this.cycle, this.#changed, outgoing);
  }

  #owns(hash: number): boolean {
    return partitionForHash(hash, this.cycle.store.partitions.length) === this.cycle.partition;
  }

  async #addResolutions(): Promise<number> {
    const { store, progress } = this.cycle;
    const resolutions = await store.journal.resolutionsAfter(progress.resolution, this.size);
    for (const { id, key, outcome, at } of resolutions) {
      if (this.#owns(operationHash(key))) addChange(this.#changed, { key, traces: [], resolution: { outcome, at } });
      progress.resolution = id;
    }
    return resolutions.length;
  }

  async #addExpired(): Promise<number> {
    const { ledger, now, mayExpire } = this.cycle;
    const expired = mayExpire ? await ledger.operations.listExpired(now, this.size) : [];
    for (const { record } of expired) addChange(this.#changed, { key: record.key, traces: [], resolution: undefined });
    this.cycle.mayExpire = expired.length === this.size;
    return expired.length;
  }
}
