import { sum } from "../../lib/collections";
import { Vocabulary } from "../../lib/ledger/facts/vocabulary";
import type { Rules } from "../../lib/ledger/rules/counting-rules";
import { Rejections } from "../../lib/spans/errors";
import { readWholeJson } from "../../lib/spans/files/read";
import { Intake } from "../../lib/spans/intake";
import { parseJson } from "../../lib/spans/json";
import { Masker } from "../../lib/spans/mask";
import { readJsonRequest } from "../../lib/spans/otlp-json";
import type { Batch } from "../../lib/spans/packed";
import { messages } from "../../lib/spans/protobuf";
import { readLag } from "../../lib/store/accounting-status";
import { latestAcrossPartitions } from "../../lib/store/journal/partitions";
import { allowedLeadMs, readSealing, type Sealing } from "../../lib/store/sealing/state";
import type { Store } from "../../lib/store/store";
import { discarded } from "../garbage";
import { GroupCommit } from "./group-commit";
import { decline } from "./other-signals";
import { MAX_BODY_BYTES, Refusal, tooBusy, toRefusal } from "./refusal";
import { RefusalLog } from "./refusal-log";
import type { Encoding, Receipt, Signal } from "./replies";
import { type TimeLimits, withinTimeLimits } from "./span-times";

const MAX_HELD_BYTES = 3 * MAX_BODY_BYTES;
const SEALING_CHECK_MS = 250;

/**
 * These do not count as refused requests. A stranger could otherwise hold every alert back from recovering, and the
 * spans of a request of which nothing was taken have been counted one by one.
 */
const UNCOUNTED = ["wrongMethod", "unauthenticated", "nothingTaken"];

export type StoreResult = Receipt & Pick<Batch, "spans" | "from" | "to">;

/** One request's claim on the receiver's memory. */
export interface MemoryReservation {
  /** Throws a Refusal if there is no room for this much more. */
  add(bytes: number): void;
  release(): void;
}

/** Takes export requests from any transport into the journal. It is done with a body before it first waits. */
export class Receiver {
  readonly #intake: Intake;
  readonly #commits: GroupCommit;
  readonly #imports: GroupCommit;
  readonly #refusals: RefusalLog;
  #heldBytes = 0;
  #sealing: { state: Promise<Sealing>; at: number } | undefined;
  /** The latest that the clock has read, in epoch microseconds. A clock that falls back must not refuse good spans. */
  #latest = 0;
  #lag = { weight: 0, checkedAt: -Infinity };

  constructor(
    private readonly store: Store,
    rules: Rules,
    private readonly maxBacklog: number,
  ) {
    this.#intake = new Intake(new Masker(store.journal.maskKey, new Vocabulary(rules.mapping).idKeys));
    this.#commits = new GroupCommit(store, () => Date.now() * 1000);
    this.#imports = new GroupCommit(store, () => -Date.now() * 1000);
    this.#refusals = new RefusalLog(store.journal);
  }

  hold(): MemoryReservation {
    let held = 0;
    return {
      add: (bytes) => {
        if (this.#heldBytes + bytes > MAX_HELD_BYTES) throw tooBusy();
        this.#heldBytes += bytes;
        held += bytes;
      },
      release: () => {
        this.#heldBytes -= held;
        discarded(held);
        held = 0;
      },
    };
  }

  /** The answer to a request that failed. It is counted if it may have held spans. */
  refuse(signal: Signal | undefined, error: unknown): Refusal {
    const refusal = toRefusal(error, this.store.faults);
    if (signal === "traces" && !UNCOUNTED.includes(refusal.kind))
      this.#refusals.count(refusal.kind === "unavailable" ? "overloaded" : "refused", 1);
    return refusal;
  }

  close(): Promise<void> {
    return this.#refusals.flush();
  }

  /** Throws a Refusal while accounting is too far behind. It is cheap, and comes before any decoding. */
  async admit(): Promise<void> {
    if (performance.now() - this.#lag.checkedAt > 2 * this.store.pollMs) {
      this.#lag.checkedAt = performance.now();
      this.#lag.weight = await readLag(this.store);
    }
    const { full } = await this.#currentSealing();
    if (full) throw new Refusal("unavailable", full);
    if (this.#lag.weight >= this.maxBacklog)
      throw new Refusal("unavailable", `accounting is ${this.#lag.weight} spans behind: send it again`);
  }

  /** Resolves only once every span that it does not reject is synced to disk. */
  async export(signal: Signal, body: Buffer, encoding: Encoding): Promise<Receipt> {
    if (signal !== "traces") return decline(signal, body, encoding);
    const rejections = new Rejections();
    const request =
      encoding === "protobuf"
        ? body
        : messages.request.encode(readJsonRequest(parseJson(new TextDecoder().decode(body) || "{}"), rejections));
    return this.#store(request, rejections, "nanoseconds");
  }

  /** Takes Zipkin's v2 JSON. Its senders see only a status, so a request of which nothing is stored is refused. */
  async zipkin(body: Buffer): Promise<string> {
    const readings = readWholeJson(body);
    const requests = readings.flatMap((reading) => ("request" in reading ? reading.request : []));
    const problems = readings.flatMap((reading) => ("problem" in reading ? reading.problem : []));
    if (problems[0] && requests.length === 0) throw new Refusal("undecodable", problems[0]);
    if (problems[0]) this.#refusals.countSpans(new Map([["", problems.length]]), problems[0]);
    const { spans, errorMessage } = await this.#store(Buffer.concat(requests), new Rejections(), "microseconds");
    if (spans === 0 && errorMessage) throw new Refusal("nothingTaken", errorMessage);
    return [problems[0], errorMessage].filter(Boolean).join("; ");
  }

  /** The same as `export` for a request from a file, whose spans are not late however old they are. */
  import(request: Buffer): Promise<StoreResult> {
    return this.#store(request, new Rejections(), undefined);
  }

  #currentSealing(): Promise<Sealing> {
    if (!this.#sealing || performance.now() - this.#sealing.at > SEALING_CHECK_MS)
      this.#sealing = { state: readSealing(this.store), at: performance.now() };
    return this.#sealing.state;
  }

  async #timeLimits(unit: TimeLimits["unit"]): Promise<TimeLimits> {
    const sealing = await this.#currentSealing();
    this.#latest ||= await latestAcrossPartitions(this.store, (journal) => journal.lastReceived());
    this.#latest = Math.max(this.#latest, Date.now() * 1000);
    const lead = unit ? allowedLeadMs(sealing, Date.now()) * 1000 : Infinity;
    return { sealed: sealing.sealed, now: this.#latest, lead, unit };
  }

  /** `unit` is that of a live sender's times, and undefined for a file. */
  async #store(request: Buffer, rejections: Rejections, unit: TimeLimits["unit"]): Promise<StoreResult> {
    const taken = this.#intake.take(request, rejections);
    const batches = withinTimeLimits(taken, await this.#timeLimits(unit), rejections);
    const spans = sum(batches.map((batch) => batch.spans));
    this.#lag.weight += spans;
    if (spans > 0) await (unit ? this.#commits : this.#imports).append(batches);
    // An import prints its own problems.
    if (rejections.count > 0) this.#refusals.countSpans(rejections.byService, unit && rejections.message);
    return {
      rejected: rejections.count,
      errorMessage: rejections.message,
      spans,
      from: Math.min(...batches.map(({ from }) => from)),
      to: Math.max(...batches.map(({ to }) => to)),
    };
  }
}
