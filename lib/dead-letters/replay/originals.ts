import type { BrokerMessage, QueueReader } from "../../brokers/broker";
import type { Replay, Verdict } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { COUNTS_DELIVERIES, inspectQueue, storeBrowsed } from "../ingest/browsing";
import { Reconciler } from "../ingest/reconciler";
import { toIds } from "../records";

/** A planned dead letter whose original has been found. */
export interface ReplayCandidate {
  id: number;
  planned: Verdict;
  original: unknown;
  /** Set if the original was read from the broker, and not from custody. */
  brokerMessage?: BrokerMessage;
}

/**
 * How long messages may be held unacknowledged. RabbitMQ closes a channel that holds a message for half an hour, and
 * Service Bus renews a lock for five minutes.
 */
const LONGEST_HOLD_MS = 240_000;
const LEAST_HOLD_PER_SEARCH = 3;

/**
 * Finds the originals of a plan's messages: first those in custody, and then those with the broker, in the broker's
 * order.
 */
export class OriginalFinder {
  readonly #ready: ReplayCandidate[] = [];
  /** The dead letters that must still be searched for in the broker. */
  readonly #wanted = new Map<number, Verdict>();
  #after = 0;
  #listed = false;
  #open: { reader: QueueReader; reconciler: Reconciler; since: number; searchedMs?: number } | undefined;

  constructor(
    private readonly connection: BrokerConnection,
    private readonly replay: Replay,
  ) {}

  /** Returns fewer than `count` candidates only when there are no more. */
  async take(count: number): Promise<ReplayCandidate[]> {
    const { since = Infinity, searchedMs = 0 } = this.#open ?? {};
    if (Date.now() - since > Math.max(LONGEST_HOLD_MS, LEAST_HOLD_PER_SEARCH * searchedMs)) await this.close();
    while (this.#ready.length < count && !this.#listed) await this.#readFromCustody();
    while (this.#ready.length < count && this.#wanted.size > 0) await this.#readFromBroker();
    return this.#ready.splice(0, count);
  }

  async remove(sent: ReplayCandidate[]): Promise<void> {
    const messages = sent.flatMap(({ brokerMessage }) => brokerMessage ?? []);
    if (messages.length > 0) await this.#open?.reader.remove(messages);
  }

  /** Gives back to the broker every message that is being held. */
  async close(): Promise<void> {
    for (const candidate of this.#ready.splice(0)) {
      if (candidate.brokerMessage) this.#wanted.set(candidate.id, candidate.planned);
      else this.#ready.push(candidate);
    }
    const reader = this.#open?.reader;
    this.#open = undefined;
    await reader?.close();
  }

  async #readFromCustody(): Promise<void> {
    const { app, cipher } = this.connection;
    const items = await app.store.deadLetters.items(this.replay.id, "waiting", this.#after, 200);
    // A message that the broker also has is read from the broker, so that it leaves the dead-letter queue.
    const letters = await app.store.deadLetters.letters(items.map(({ letter }) => letter));
    const encrypted = await app.store.deadLetters.custody(toIds(letters.filter(({ place }) => place !== "broker")));
    for (const { letter: id, verdict: planned } of items) {
      const bytes = encrypted.get(id);
      if (bytes) this.#ready.push({ id, planned, original: cipher.decrypt(id, bytes) });
      else this.#wanted.set(id, planned);
      this.#after = id;
    }
    this.#listed = items.length === 0;
  }

  async #readFromBroker(): Promise<void> {
    const broker = await this.connection.broker();
    if (!this.#open) {
      const { harm } = await inspectQueue(this.connection);
      if (harm) return this.#skipMissing(`it is not in custody, and ${harm}`);
      this.#open = {
        reader: await broker.open("pick"),
        reconciler: new Reconciler(this.connection.app, "broker"),
        since: Date.now(),
      };
    }
    const open = this.#open;
    const batch = this.connection.counted ? [] : await open.reader.read();
    if (batch.length === 0)
      return this.#skipMissing(
        this.connection.counted ? `it is not in custody, and ${COUNTS_DELIVERIES}` : "the broker no longer has it",
      );
    const letters = await storeBrowsed(this.connection, open.reconciler, batch);
    for (const [at, id] of toIds(letters).entries()) {
      const [planned, brokerMessage] = [this.#wanted.get(id), batch[at]];
      if (!planned || !this.#wanted.delete(id)) continue;
      this.#ready.push({ id, planned, original: brokerMessage?.original, brokerMessage });
      open.searchedMs ??= Date.now() - open.since;
    }
  }

  /** Skips the messages that were not found, unless an original is stored, as it is after a send that was in doubt. */
  async #skipMissing(why: string): Promise<void> {
    const { app, cipher } = this.connection;
    const encrypted = await app.store.deadLetters.custody([...this.#wanted.keys()]);
    for (const [id, bytes] of encrypted) {
      this.#ready.push({ id, planned: this.#wanted.get(id) as Verdict, original: cipher.decrypt(id, bytes) });
      this.#wanted.delete(id);
    }
    const items = Array.from(this.#wanted.keys(), (letter) => ({
      replay: this.replay.id,
      letter,
      state: "skipped" as const,
      why,
    }));
    await app.store.deadLetters.write((writer) => writer.moveItems(items));
    this.#wanted.clear();
  }
}
