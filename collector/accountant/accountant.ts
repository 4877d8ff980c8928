import type { Fact } from "../../lib/ledger/fact";
import type { Letter } from "../../lib/ledger/letters";
import type { Rules } from "../../lib/ledger/rules";
import { ByteWriter } from "../../lib/spans/bytes";
import { Barrier, type Standing, standingOf } from "../../lib/store/backlog";
import { unpackBlock } from "../../lib/store/blocks";
import { dossiersIn } from "../../lib/store/codec/operation";
import { KeyIndex } from "../../lib/store/key-index";
import { operationHash, partitionOf, traceHash } from "../../lib/store/keys";
import { sealingOf } from "../../lib/store/sealing";
import type { Block, Partition, Store } from "../../lib/store/store";
import type { Clerk } from "../clerk/clerk";
import { ArrivalLog } from "./arrival-log";
import { hearNotices, sendNotices } from "./notices";
import { obey } from "./orders/obey";
import { setAside } from "./set-aside";
import { type Assembled, type Touched, type Turn, touch } from "./turn";
import { updateOperations } from "./update-operations";
import { updateTraces } from "./update-traces";

/** Sizes that affect speed and nothing else. */
export interface Tuning {
  /** The weight of the blocks taken in one pass. */
  pass: number;
  /** Passes are added to one commit for this long. */
  turnMs: number;
  epochKeys: number;
}

const TUNING: Tuning = { pass: 4096, turnMs: 300, epochKeys: 2 ** 19 };
const LARGEST_PASS = 130_000;
const PASS_PER_REREAD = 8;

const LONGEST_REST_MS = 1000;
/** About twice what it takes to account for a span again. */
const REST_MS_PER_REREAD = 0.005;

/** Brings one partition of the ledger up to date with the journal. */
export class Accountant {
  readonly #bytes = new ByteWriter();
  #keys: KeyIndex | undefined;
  /** From the last pass. When it is large, so is the next pass: a huge operation must not cost a pass for each batch. */
  #reread = 0;
  #totalsDueAt = Infinity;
  /** A turn has one time, so once it has found all that expired by then, it need not ask again. */
  #mayExpire = true;
  #awaited: { order: number; barrier: Barrier } | undefined;

  constructor(
    private readonly store: Store,
    private readonly partition: number,
    private readonly rules: Rules,
    private readonly clerk: Clerk,
    private readonly tuning = TUNING,
  ) {}

  /** Makes at most one commit, and gives the milliseconds to rest before the next. `now` is epoch microseconds. */
  async work(now: number, known?: Standing): Promise<number> {
    const standing = known ?? (await standingOf(this.store, now));
    const obeying = this.#mayObey(standing);
    if (standing.backlogs[this.partition] === 0 && !obeying && now < this.#totalsDueAt) return this.store.pollMs;
    try {
      const behind = await this.clerk.write(async (ledger) => {
        const { store, partition, rules } = this;
        this.#keys ??= await KeyIndex.load(
          ledger,
          (store.partitions[partition] as Partition).glance(),
          this.tuning.epochKeys,
        );
        const progress = await ledger.progress();
        return this.#turn(
          {
            store,
            partition,
            rules,
            now,
            ledger,
            progress,
            sealing: await sealingOf(store),
            keys: this.#keys,
            bytes: this.#bytes,
            arrivals: new ArrivalLog(),
            reread: 0,
          },
          obeying,
        );
      }, obeying);
      return behind ? 0 : Math.min(LONGEST_REST_MS, Math.max(this.store.pollMs, this.#reread * REST_MS_PER_REREAD));
    } catch (error) {
      // It may describe an epoch that was rolled back.
      this.#keys = undefined;
      this.#awaited = undefined;
      this.#bytes.length = 0;
      throw error;
    }
  }

  /** An operation is sealed for good, so every partition must first have given its share, even after a rebuild. */
  #mayObey({ ordered, sealing: { order }, marks }: Standing): boolean {
    if (!order || !ordered[this.partition]) return false;
    if (this.#awaited?.order !== order.id) this.#awaited = { order: order.id, barrier: new Barrier() };
    return this.#awaited.barrier.isPassed(marks);
  }

  /** A turn that obeys retention must be synced, as spans are removed on the strength of it. */
  async #turn(turn: Turn, obeying: boolean): Promise<boolean> {
    const until = performance.now() + this.tuning.turnMs;
    this.#mayExpire = true;
    let behind: boolean;
    do behind = await this.#pass(turn);
    while (behind && performance.now() < until);
    if (obeying && turn.sealing.order?.id === this.#awaited?.order && (await obey(turn, this.tuning.pass)))
      behind = true;

    await turn.keys.save(turn.ledger);
    await turn.ledger.countArrivals(turn.arrivals.counts);
    turn.progress.revision++;
    await turn.ledger.putProgress(turn.progress);
    this.#totalsDueAt = await turn.ledger.finish(turn.now);
    return behind;
  }

  /** Says whether it left work undone. */
  async #pass(turn: Turn): Promise<boolean> {
    const weight = Math.min(LARGEST_PASS, Math.max(this.tuning.pass, PASS_PER_REREAD * this.#reread));
    const blocks = await this.#nextBlocks(turn, weight);
    const touched: Touched = new Map();
    turn.reread = 0;

    const heard: Touched = new Map();
    const assembled: Assembled = new Map();
    const outgoing: Letter[] = [];
    let arrivals = this.#arrivalsIn(turn, blocks);
    for (let letters = await hearNotices(turn, heard); arrivals.size > 0 || letters.length > 0; arrivals = new Map()) {
      const written = await updateTraces(turn, arrivals, letters, touched, assembled);
      letters = [];
      for (const letter of written) (this.#owns(traceHash(letter.to)) ? letters : outgoing).push(letter);
    }
    await sendNotices(turn, touched, outgoing);
    for (const news of heard.values()) touch(touched, news);
    const others = await this.#touchResolvedAndExpired(turn, touched);
    await updateOperations(turn, touched, assembled);

    this.#reread = turn.reread;
    return (
      others >= this.tuning.pass ||
      heard.size >= this.tuning.pass / 8 ||
      turn.progress.backfill > 0 ||
      blocks.reduce((sum, block) => sum + block.weight, 0) >= weight
    );
  }

  /** New blocks come first. A rebuild then works backwards, so that the present is right soonest. */
  async #nextBlocks({ progress }: Turn, weight: number): Promise<Block[]> {
    const { lane } = this.store.partitions[this.partition] as Partition;
    const fresh = await lane.after(progress.position, weight);
    progress.position = fresh.at(-1)?.position ?? progress.position;
    if (fresh.length > 0 || progress.backfill === 0) return fresh;
    const old = await lane.upTo(progress.backfill, weight);
    const oldest = old.at(-1);
    progress.backfill = oldest ? oldest.position - oldest.weight : 0;
    return old;
  }

  #owns(hash: number): boolean {
    return partitionOf(hash, this.store.partitions.length) === this.partition;
  }

  #arrivalsIn(turn: Turn, blocks: Block[]): Map<string, Fact[]> {
    const arrivals = new Map<string, Fact[]>();
    for (const block of blocks) {
      const what = `block ${block.position} of the journal`;
      const take = (fact: Fact): void => {
        const facts = arrivals.get(fact.traceId);
        if (facts) facts.push(fact);
        else arrivals.set(fact.traceId, [fact]);
        turn.arrivals.received(fact, block.receivedAt);
      };
      const fail = (error: unknown): void => setAside(turn, 1, `a span in ${what}`, error);
      try {
        this.store.facts.read(unpackBlock(block), block.position, { take, fail });
      } catch (error) {
        setAside(turn, block.weight, what, error);
      }
    }
    return arrivals;
  }

  async #touchResolvedAndExpired({ ledger, progress, now }: Turn, touched: Touched): Promise<number> {
    const resolutions = await this.store.journal.resolutionsAfter(progress.resolution, this.tuning.pass);
    for (const { id, key, outcome, at } of resolutions) {
      if (this.#owns(operationHash(key))) touch(touched, { key, traces: [], resolution: { outcome, at } });
      progress.resolution = id;
    }
    const expired = this.#mayExpire ? await ledger.expiring(now, this.tuning.pass) : [];
    for (const { dossier } of expired.length > 0 ? dossiersIn(await ledger.operations(expired)) : [])
      touch(touched, { key: dossier.key, traces: [], resolution: undefined });
    this.#mayExpire = expired.length === this.tuning.pass;
    return resolutions.length + expired.length;
  }
}
