import { setImmediate } from "node:timers/promises";
import { sum } from "../../lib/collections";
import type { LinkMessage } from "../../lib/ledger/assembly/link-messages";
import { readOperationRecords } from "../../lib/store/codec/operation";
import { operationHash, partitionForHash, traceHash } from "../../lib/store/id-index/hashes";
import type { Block } from "../../lib/store/journal/journal";
import type { Partition } from "../../lib/store/partition";
import type { KeptOperation } from "../../lib/store/sealing/kept";
import { type Arrivals, BufferedArrivals, readArrivals } from "./arrivals";
import { AssembledTraces } from "./assembled";
import { type Cycle, type Touched, touch } from "./cycle";
import { deferOperations, deferTraces, dropResumedWork, resumeDeferredWork } from "./deferred-work";
import { HashedMap } from "./hashed-map";
import type { DeferredWork } from "./large-groups";
import { receivePartitionMessages, sendPartitionMessages } from "./partition-messages";
import { updateOperations } from "./update-operations";
import { updateTraces } from "./update-traces";

/** Beyond this many, operations are accounted for without waiting for the end of a large pass. */
const MOST_WAITING = 40_000;
/** A large pass is at least this many ordinary ones. */
const FEWEST_PARTS = 3;

const workUnitsOf = (blocks: Block[]): number => sum(blocks.map(({ workUnits }) => workUnits));

/** Takes some blocks, with any notices, resolutions and deadlines that are due, and accounts for all that they touch. */
export class AccountingPass {
  #touched: Touched = new HashedMap();
  readonly #assembled = new AssembledTraces();
  #linkMessages: LinkMessage[] = [];
  #resuming = false;

  /** `size` is the weight of an ordinary pass. */
  constructor(
    private readonly cycle: Cycle,
    private readonly size: number,
  ) {}

  /** Takes up to about `weight`, and says whether it left work undone. */
  async run(workUnits: number): Promise<boolean> {
    const { cycle, size } = this;
    const { store, partition, progress } = cycle;
    cycle.effort = { lastRow: progress.row, reread: 0 };
    const waiting =
      workUnits < FEWEST_PARTS * size
        ? 0
        : progress.backfill + (await (store.partitions[partition] as Partition).journal.end()) - progress.position;
    const parts = Math.ceil(Math.min(workUnits, waiting) / size);
    const full = await (parts >= FEWEST_PARTS ? this.#takeLarge(parts) : this.#take(workUnits));

    const heard: Touched = new HashedMap();
    this.#linkMessages = this.#linkMessages.concat(await receivePartitionMessages(cycle, heard));
    await this.#deliver();
    for (const news of heard.values) touch(this.#touched, news);
    const others = Math.max(await this.#touchResolved(), await this.#touchExpired());
    await this.#account();
    return full || others >= size || heard.size >= size / 8 || progress.backfill > 0;
  }

  /** Accounts for what has piled up, and postpones nothing that comes of it. */
  async resume(deferred: DeferredWork): Promise<void> {
    const arrivals: Arrivals = new HashedMap();
    this.#resuming = true;
    await this.#update(arrivals, await resumeDeferredWork(this.cycle, [deferred], arrivals, this.#touched));
    await this.#deliver();
    await this.#account();
    await dropResumedWork(this.cycle);
  }

  /** Enters the kept operations of an earlier ledger in this one, and has each claim its spans. */
  async restore(operations: KeptOperation[]): Promise<void> {
    for (const { key, account, spans, excluded } of operations) {
      touch(this.#touched, { key, traces: [], resolution: undefined, sealed: { excluded } });
      for (const [to, spanIds] of Object.entries(spans))
        this.#linkMessages.push({
          to,
          id: `claim of ${key.text}`,
          claim: { key, spanIds, from: account.startedAt, to: account.endedAt },
        });
    }
    await this.#deliver();
    await this.#account();
  }

  async #account(): Promise<void> {
    if (!this.#resuming) await deferOperations(this.cycle, this.#touched);
    await updateOperations(this.cycle, this.#touched, this.#assembled);
  }

  async #take(workUnits: number): Promise<boolean> {
    const blocks = await this.cycle.feed.next(this.cycle, workUnits);
    await this.#update(readArrivals(this.cycle, blocks), []);
    return workUnitsOf(blocks) >= workUnits;
  }

  /** Traces that arrive in pieces are first gathered, so that each is read again only once. */
  async #takeLarge(count: number): Promise<boolean> {
    const { cycle, size } = this;
    let parts: BufferedArrivals | undefined;
    let [taken, full] = [0, true];
    while (full && taken < count * size) {
      const blocks = await cycle.feed.next(cycle, size);
      if (cycle.effort.reread > taken / 4) parts ??= new BufferedArrivals(count);
      if (parts) parts.add(cycle, blocks);
      else await this.#takePart(readArrivals(cycle, blocks));
      taken += workUnitsOf(blocks);
      full = workUnitsOf(blocks) >= size;
      // Lets word of the last commit in, so that its rows need be held no longer.
      await setImmediate();
    }
    for (const arrivals of parts ?? []) await this.#takePart(arrivals);
    return full;
  }

  /** Only a new operation that came whole is accounted for with its part. Any other may have spans in the next. */
  async #takePart(arrivals: Arrivals): Promise<void> {
    const { cycle } = this;
    const whole: Touched = new HashedMap();
    await this.#update(arrivals, [], whole);
    await updateOperations(cycle, whole, this.#assembled, this.#touched);
    if (this.#touched.size > MOST_WAITING) {
      await sendPartitionMessages(cycle, this.#touched, []);
      await this.#account();
      this.#touched = new HashedMap();
    }
    this.#assembled.forgetSmall();
  }

  async #update(arrivals: Arrivals, linkMessages: LinkMessage[], whole?: Touched): Promise<void> {
    const delivered = await (this.#resuming
      ? this.#withEarlier(arrivals, linkMessages)
      : deferTraces(this.cycle, arrivals, linkMessages));
    for (const linkMessage of await updateTraces(this.cycle, arrivals, delivered, {
      touched: whole ?? this.#touched,
      later: whole && this.#touched,
      assembled: this.#assembled,
    }))
      this.#linkMessages.push(linkMessage);
  }

  /** A letter replaces an earlier one, so it must not overtake any that wait. */
  async #withEarlier(arrivals: Arrivals, linkMessages: LinkMessage[]): Promise<LinkMessage[]> {
    const { largeGroups } = this.cycle;
    const addressed = new Set(linkMessages.map(({ to }) => to));
    const deferredList = largeGroups.all
      .filter(({ name, waiting }) => waiting && addressed.has(name))
      .map((largeGroup) => largeGroups.take(largeGroup));
    return (await resumeDeferredWork(this.cycle, deferredList, arrivals, this.#touched)).concat(linkMessages);
  }

  /** Letters beget letters. Those for other partitions' traces leave with the notices. */
  async #deliver(): Promise<void> {
    const outgoing: LinkMessage[] = [];
    while (this.#linkMessages.length > 0) {
      const own: LinkMessage[] = [];
      for (const linkMessage of this.#linkMessages.splice(0))
        (this.#owns(traceHash(linkMessage.to)) ? own : outgoing).push(linkMessage);
      if (own.length > 0) await this.#update(new HashedMap(), own);
    }
    await sendPartitionMessages(this.cycle, this.#touched, outgoing);
  }

  #owns(hash: number): boolean {
    return partitionForHash(hash, this.cycle.store.partitions.length) === this.cycle.partition;
  }

  async #touchResolved(): Promise<number> {
    const { store, progress } = this.cycle;
    const resolutions = await store.journal.resolutionsAfter(progress.resolution, this.size);
    for (const { id, key, outcome, at } of resolutions) {
      if (this.#owns(operationHash(key))) touch(this.#touched, { key, traces: [], resolution: { outcome, at } });
      progress.resolution = id;
    }
    return resolutions.length;
  }

  async #touchExpired(): Promise<number> {
    const { ledger, now, mayExpire } = this.cycle;
    const expired = mayExpire ? await ledger.expiring(now, this.size) : [];
    for (const { record } of expired.length > 0 ? readOperationRecords(await ledger.operations(expired)) : [])
      touch(this.#touched, { key: record.key, traces: [], resolution: undefined });
    this.cycle.mayExpire = expired.length === this.size;
    return expired.length;
  }
}
