import { setImmediate } from "node:timers/promises";
import { sum } from "../../lib/collections";
import type { Letter } from "../../lib/ledger/letters";
import { dossiersIn } from "../../lib/store/codec/operation";
import type { KeptOperation } from "../../lib/store/kept";
import { operationHash, partitionOf, traceHash } from "../../lib/store/keys";
import type { Block, Partition } from "../../lib/store/store";
import { type Arrivals, arrivalsIn, Parts } from "./arrivals";
import { Assembled } from "./assembled";
import { ByHash } from "./by-hash";
import type { Pile } from "./giants";
import { hearNotices, sendNotices } from "./notices";
import { dropTakenUp, postponeOperations, postponeTraces, takeUp } from "./postpone";
import { type Touched, type Turn, touch } from "./turn";
import { updateOperations } from "./update-operations";
import { updateTraces } from "./update-traces";

/** Beyond this many, operations are accounted for without waiting for the end of a large pass. */
const MOST_WAITING = 40_000;
/** A large pass is at least this many ordinary ones. */
const FEWEST_PARTS = 3;

const weightOf = (blocks: Block[]): number => sum(blocks.map(({ weight }) => weight));

/** Takes some blocks, with any notices, resolutions and deadlines that are due, and accounts for all that they touch. */
export class Pass {
  #touched: Touched = new ByHash();
  readonly #assembled = new Assembled();
  #letters: Letter[] = [];
  #resuming = false;

  /** `size` is the weight of an ordinary pass. */
  constructor(
    private readonly turn: Turn,
    private readonly size: number,
  ) {}

  /** Takes up to about `weight`, and says whether it left work undone. */
  async run(weight: number): Promise<boolean> {
    const { turn, size } = this;
    const { store, partition, progress } = turn;
    turn.effort = { lastRow: progress.row, reread: 0 };
    const waiting =
      weight < FEWEST_PARTS * size
        ? 0
        : progress.backfill + (await (store.partitions[partition] as Partition).lane.end()) - progress.position;
    const parts = Math.ceil(Math.min(weight, waiting) / size);
    const full = await (parts >= FEWEST_PARTS ? this.#takeLarge(parts) : this.#take(weight));

    const heard: Touched = new ByHash();
    this.#letters = this.#letters.concat(await hearNotices(turn, heard));
    await this.#deliver();
    for (const news of heard.values) touch(this.#touched, news);
    const others = Math.max(await this.#touchResolved(), await this.#touchExpired());
    await this.#account();
    return full || others >= size || heard.size >= size / 8 || progress.backfill > 0;
  }

  /** Accounts for what has piled up, and postpones nothing that comes of it. */
  async resume(pile: Pile): Promise<void> {
    const arrivals: Arrivals = new ByHash();
    this.#resuming = true;
    await this.#update(arrivals, await takeUp(this.turn, [pile], arrivals, this.#touched));
    await this.#deliver();
    await this.#account();
    await dropTakenUp(this.turn);
  }

  /** Enters the kept operations of an earlier ledger in this one, and has each claim its spans. */
  async restore(operations: KeptOperation[]): Promise<void> {
    for (const { key, account, spans, excluded } of operations) {
      touch(this.#touched, { key, traces: [], resolution: undefined, sealed: { excluded } });
      for (const [to, spanIds] of Object.entries(spans))
        this.#letters.push({
          to,
          id: `claim of ${key.text}`,
          claim: { key, spanIds, from: account.startedAt, to: account.endedAt },
        });
    }
    await this.#deliver();
    await this.#account();
  }

  async #account(): Promise<void> {
    if (!this.#resuming) await postponeOperations(this.turn, this.#touched);
    await updateOperations(this.turn, this.#touched, this.#assembled);
  }

  async #take(weight: number): Promise<boolean> {
    const blocks = await this.turn.feed.next(this.turn, weight);
    await this.#update(arrivalsIn(this.turn, blocks), []);
    return weightOf(blocks) >= weight;
  }

  /** Traces that arrive in pieces are first gathered, so that each is read again only once. */
  async #takeLarge(count: number): Promise<boolean> {
    const { turn, size } = this;
    let parts: Parts | undefined;
    let [taken, full] = [0, true];
    while (full && taken < count * size) {
      const blocks = await turn.feed.next(turn, size);
      if (turn.effort.reread > taken / 4) parts ??= new Parts(count);
      if (parts) parts.add(turn, blocks);
      else await this.#takePart(arrivalsIn(turn, blocks));
      taken += weightOf(blocks);
      full = weightOf(blocks) >= size;
      // Lets word of the last commit in, so that its rows need be held no longer.
      await setImmediate();
    }
    for (const arrivals of parts ?? []) await this.#takePart(arrivals);
    return full;
  }

  /** Only a new operation that came whole is accounted for with its part. Any other may have spans in the next. */
  async #takePart(arrivals: Arrivals): Promise<void> {
    const { turn } = this;
    const whole: Touched = new ByHash();
    await this.#update(arrivals, [], whole);
    await updateOperations(turn, whole, this.#assembled, this.#touched);
    if (this.#touched.size > MOST_WAITING) {
      await sendNotices(turn, this.#touched, []);
      await this.#account();
      this.#touched = new ByHash();
    }
    this.#assembled.forgetSmall();
  }

  async #update(arrivals: Arrivals, letters: Letter[], whole?: Touched): Promise<void> {
    const delivered = await (this.#resuming
      ? this.#withEarlier(arrivals, letters)
      : postponeTraces(this.turn, arrivals, letters));
    for (const letter of await updateTraces(this.turn, arrivals, delivered, {
      touched: whole ?? this.#touched,
      later: whole && this.#touched,
      assembled: this.#assembled,
    }))
      this.#letters.push(letter);
  }

  /** A letter replaces an earlier one, so it must not overtake any that wait. */
  async #withEarlier(arrivals: Arrivals, letters: Letter[]): Promise<Letter[]> {
    const { giants } = this.turn;
    const addressed = new Set(letters.map(({ to }) => to));
    const piles = giants.all
      .filter(({ name, waiting }) => waiting && addressed.has(name))
      .map((giant) => giants.take(giant));
    return (await takeUp(this.turn, piles, arrivals, this.#touched)).concat(letters);
  }

  /** Letters beget letters. Those for other partitions' traces leave with the notices. */
  async #deliver(): Promise<void> {
    const outgoing: Letter[] = [];
    while (this.#letters.length > 0) {
      const own: Letter[] = [];
      for (const letter of this.#letters.splice(0)) (this.#owns(traceHash(letter.to)) ? own : outgoing).push(letter);
      if (own.length > 0) await this.#update(new ByHash(), own);
    }
    await sendNotices(this.turn, this.#touched, outgoing);
  }

  #owns(hash: number): boolean {
    return partitionOf(hash, this.turn.store.partitions.length) === this.turn.partition;
  }

  async #touchResolved(): Promise<number> {
    const { store, progress } = this.turn;
    const resolutions = await store.journal.resolutionsAfter(progress.resolution, this.size);
    for (const { id, key, outcome, at } of resolutions) {
      if (this.#owns(operationHash(key))) touch(this.#touched, { key, traces: [], resolution: { outcome, at } });
      progress.resolution = id;
    }
    return resolutions.length;
  }

  async #touchExpired(): Promise<number> {
    const { ledger, now, mayExpire } = this.turn;
    const expired = mayExpire ? await ledger.expiring(now, this.size) : [];
    for (const { dossier } of expired.length > 0 ? dossiersIn(await ledger.operations(expired)) : [])
      touch(this.#touched, { key: dossier.key, traces: [], resolution: undefined });
    this.turn.mayExpire = expired.length === this.size;
    return expired.length;
  }
}
