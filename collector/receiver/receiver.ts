import { sum } from "../../lib/collections";
import type { Signal } from "../../lib/config/forward";
import { Vocabulary } from "../../lib/ledger/facts/vocabulary";
import type { Rules } from "../../lib/ledger/rules/counting-rules";
import { Rejections } from "../../lib/spans/errors";
import { readWholeJson } from "../../lib/spans/files/read";
import { Intake, type ResourceTimes } from "../../lib/spans/intake";
import { parseJson } from "../../lib/spans/json";
import { Masker } from "../../lib/spans/mask";
import { readJsonRequest } from "../../lib/spans/otlp-json";
import type { Batch } from "../../lib/spans/packed";
import { messages } from "../../lib/spans/protobuf";
import { readLag } from "../../lib/store/accounting-status";
import { readLatestAcrossPartitions } from "../../lib/store/journal/partitions";
import { allowedLeadMs, readSealing, type Sealing } from "../../lib/store/sealing/state";
import type { Store } from "../../lib/store/store";
import { noteDiscardedBytes } from "../garbage";
import { GroupCommit } from "./group-commit";
import { PassThrough } from "./pass-through";
import { ProcessLog } from "./process-log";
import { MAX_BODY_BYTES, Refusal, tooBusy, toRefusal } from "./refusal";
import { RefusalLog } from "./refusal-log";
import type { Encoding, Receipt } from "./replies";
import { applyTimeLimits, type TimeLimits } from "./span-times";

const MAX_HELD_BYTES = 3 * MAX_BODY_BYTES;
const SEALING_CHECK_MS = 250;

/**
 * These kinds are not counted as refused requests. If the first two were, a stranger could stop every alert from
 * recovering. With `nothingTaken`, the request's spans have already been counted one by one. With `ownSpans`, they are stored already.
 */
const UNCOUNTED_REFUSALS = ["wrongMethod", "unauthenticated", "nothingTaken", "ownSpans"];

export type StoreResult = Receipt & Pick<Batch, "spans" | "from" | "to">;

/** The share of the receiver's memory that one request holds. */
export interface MemoryReservation {
  /** Throws a Refusal if there is no room for this many more bytes. */
  add(bytes: number): void;
  release(): void;
}

/**
 * Writes export requests from any transport to the journal. Each method finishes reading the body before its first
 * `await`, so the caller may reuse the body's buffer.
 */
export class Receiver {
  readonly #intake: Intake;
  readonly #commits: GroupCommit;
  readonly #imports: GroupCommit;
  readonly #refusals: RefusalLog;
  readonly #processes: ProcessLog;
  #heldBytes = 0;
  #sealing: { state: Promise<Sealing>; at: number } | undefined;
  /**
   * The latest time that the clock has shown, in epoch microseconds. A clock that is set back must not cause good spans
   * to be refused.
   */
  #latestClock = 0;
  #lag = { workUnits: 0, checkedAt: -Infinity };

  constructor(
    private readonly store: Store,
    rules: Rules,
    private readonly maxBacklog: number,
    private readonly passThrough = new PassThrough({ forward: [] }, ""),
  ) {
    this.#intake = new Intake(new Masker(store.journal.maskKey, new Vocabulary(rules.mapping).idKeys));
    this.#commits = new GroupCommit(store, () => Date.now() * 1000);
    // A negative time of receipt marks a block as imported.
    this.#imports = new GroupCommit(store, () => -Date.now() * 1000);
    this.#refusals = new RefusalLog(store.journal);
    this.#processes = new ProcessLog(store);
  }

  reserveMemory(): MemoryReservation {
    let held = 0;
    return {
      add: (bytes) => {
        if (this.#heldBytes + bytes > MAX_HELD_BYTES) throw tooBusy();
        this.#heldBytes += bytes;
        held += bytes;
      },
      release: () => {
        this.#heldBytes -= held;
        noteDiscardedBytes(held);
        held = 0;
      },
    };
  }

  /** Returns the refusal for a request that failed, and counts the refusal if the request may have held spans. */
  refuse(signal: Signal | undefined, error: unknown): Refusal {
    const refusal = toRefusal(error, this.store.faults);
    if (signal === "traces" && !UNCOUNTED_REFUSALS.includes(refusal.kind))
      this.#refusals.count(refusal.kind === "unavailable" ? "overloaded" : "refused", 1);
    return refusal;
  }

  async close(): Promise<void> {
    this.passThrough.close();
    await this.#refusals.flush();
    await this.#processes.flush();
  }

  /**
   * Throws a Refusal while the store is full or accounting is too far behind. The check is cheap, and comes before any
   * decoding.
   */
  async admit(): Promise<void> {
    if (performance.now() - this.#lag.checkedAt > 2 * this.store.pollMs) {
      this.#lag.checkedAt = performance.now();
      this.#lag.workUnits = await readLag(this.store);
    }
    const { full } = await this.#readCachedSealing();
    if (full) throw new Refusal("unavailable", full);
    if (this.#lag.workUnits >= this.maxBacklog)
      throw new Refusal("unavailable", `accounting is ${this.#lag.workUnits} spans behind: send it again`);
  }

  /** Resolves only when every span that was not rejected is synced to disk. */
  async export(signal: Signal, body: Buffer, encoding: Encoding): Promise<Receipt> {
    if (signal !== "traces") return this.passThrough.export(signal, body, encoding);
    const rejections = new Rejections();
    const request =
      encoding === "protobuf"
        ? body
        : messages.request.encode(readJsonRequest(parseJson(new TextDecoder().decode(body) || "{}"), rejections));
    return this.#store(request, rejections, "nanoseconds");
  }

  /**
   * Stores Zipkin's v2 JSON, and resolves with the reasons for any spans that were left out. Zipkin senders see only
   * the status, so the request is refused if none of its spans is stored.
   */
  async zipkin(body: Buffer): Promise<string> {
    const items = readWholeJson(body);
    const requests = items.flatMap((item) => ("request" in item ? item.request : []));
    const problems = items.flatMap((item) => ("problem" in item ? item.problem : []));
    if (problems[0] && requests.length === 0) throw new Refusal("undecodable", problems[0]);
    if (problems[0]) this.#refusals.countSpans(new Map([["", problems.length]]), problems[0]);
    const { spans, errorMessage } = await this.#store(Buffer.concat(requests), new Rejections(), "microseconds");
    if (spans === 0 && errorMessage) throw new Refusal("nothingTaken", errorMessage);
    return [problems[0], errorMessage].filter(Boolean).join("; ");
  }

  /** Like `export`, but for a request from a file. Imported spans never count as late, however old they are. */
  import(request: Buffer): Promise<StoreResult> {
    return this.#store(request, new Rejections(), undefined);
  }

  #readCachedSealing(): Promise<Sealing> {
    if (!this.#sealing || performance.now() - this.#sealing.at > SEALING_CHECK_MS)
      this.#sealing = { state: readSealing(this.store), at: performance.now() };
    return this.#sealing.state;
  }

  async #readTimeLimits(unit: TimeLimits["unit"]): Promise<TimeLimits> {
    const sealing = await this.#readCachedSealing();
    this.#latestClock ||= await readLatestAcrossPartitions(this.store, (journal) => journal.lastReceived());
    this.#latestClock = Math.max(this.#latestClock, Date.now() * 1000);
    const lead = unit ? allowedLeadMs(sealing, Date.now()) * 1000 : Infinity;
    return { sealed: sealing.sealed, now: this.#latestClock, lead, unit };
  }

  /** `unit` is the time unit of a live sender's format. It is undefined for a file. */
  async #store(request: Buffer, rejections: Rejections, unit: TimeLimits["unit"]): Promise<StoreResult> {
    const resources: ResourceTimes[] = [];
    const taken = this.#intake.take(request, rejections, resources);
    const noted = this.#processes.note(resources);
    const batches = applyTimeLimits(taken, await this.#readTimeLimits(unit), rejections);
    const spans = sum(batches.map((batch) => batch.spans));
    this.#lag.workUnits += spans;
    if (spans > 0) await (unit ? this.#commits : this.#imports).append(batches);
    await noted;
    // An import prints its own problems, so no cause is logged for a file.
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
