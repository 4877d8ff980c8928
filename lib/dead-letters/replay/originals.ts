import type { Replay, Verdict } from "../../store/dead-letters/store";
import type { BrokerMessage, QueueReader } from "../brokers/broker";
import type { BrokerConnection } from "../brokers/connection";
import { toIds } from "../context";
import { COUNTED, inspect, storeBrowsed } from "../ingest/browsing";
import { Reconciler } from "../ingest/reconciler";

/** A planned dead letter whose original has been found. */
export interface ReplayCandidate {
  id: number;
  planned: Verdict;
  original: unknown;
  /** Set if the original was read from the broker, and not from custody. */
  delivery?: BrokerMessage;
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
  #open: { reader: QueueReader; pass: Reconciler; since: number; searchedMs?: number } | undefined;

  constructor(
    private readonly link: BrokerConnection,
    private readonly replay: Replay,
  ) {}

  /** Returns fewer than `count` candidates only when there are no more. */
  async take(count: number): Promise<ReplayCandidate[]> {
    const { since = Infinity, searchedMs = 0 } = this.#open ?? {};
    if (Date.now() - since > Math.max(LONGEST_HOLD_MS, LEAST_HOLD_PER_SEARCH * searchedMs)) await this.close();
    while (this.#ready.length < count && !this.#listed) await this.#fromCustody();
    while (this.#ready.length < count && this.#wanted.size > 0) await this.#fromBroker();
    return this.#ready.splice(0, count);
  }

  async remove(sent: ReplayCandidate[]): Promise<void> {
    const deliveries = sent.flatMap(({ delivery }) => delivery ?? []);
    if (deliveries.length > 0) await this.#open?.reader.remove(deliveries);
  }

  /** Gives back to the broker every message that is being held. */
  async close(): Promise<void> {
    for (const candidate of this.#ready.splice(0)) {
      if (candidate.delivery) this.#wanted.set(candidate.id, candidate.planned);
      else this.#ready.push(candidate);
    }
    const reader = this.#open?.reader;
    this.#open = undefined;
    await reader?.close();
  }

  async #fromCustody(): Promise<void> {
    const { app, cipher } = this.link;
    const items = await app.store.deadLetters.items(this.replay.id, "waiting", this.#after, 200);
    // A message that the broker also has is read from the broker, so that it leaves the dead-letter queue.
    const letters = await app.store.deadLetters.letters(items.map(({ letter }) => letter));
    const sealed = await app.store.deadLetters.custody(toIds(letters.filter(({ place }) => place !== "broker")));
    for (const { letter: id, verdict: planned } of items) {
      const bytes = sealed.get(id);
      if (bytes) this.#ready.push({ id, planned, original: cipher.open(id, bytes) });
      else this.#wanted.set(id, planned);
      this.#after = id;
    }
    this.#listed = items.length === 0;
  }

  async #fromBroker(): Promise<void> {
    const broker = await this.link.broker();
    if (!this.#open) {
      const { harm } = await inspect(this.link);
      if (harm) return this.#giveUp(`it is not in custody, and ${harm}`);
      this.#open = {
        reader: await broker.open("pick"),
        pass: new Reconciler(this.link.app, "broker"),
        since: Date.now(),
      };
    }
    const open = this.#open;
    const batch = this.link.counted ? [] : await open.reader.read();
    if (batch.length === 0)
      return this.#giveUp(this.link.counted ? `it is not in custody, and ${COUNTED}` : "the broker no longer has it");
    const letters = await storeBrowsed(this.link, open.pass, batch);
    for (const [at, id] of toIds(letters).entries()) {
      const [planned, delivery] = [this.#wanted.get(id), batch[at]];
      if (!planned || !this.#wanted.delete(id)) continue;
      this.#ready.push({ id, planned, original: delivery?.original, delivery });
      open.searchedMs ??= Date.now() - open.since;
    }
  }

  /** Skips the messages that were not found, unless an original is stored, as it is after a send that was in doubt. */
  async #giveUp(why: string): Promise<void> {
    const { app, cipher } = this.link;
    const sealed = await app.store.deadLetters.custody([...this.#wanted.keys()]);
    for (const [id, bytes] of sealed) {
      this.#ready.push({ id, planned: this.#wanted.get(id) as Verdict, original: cipher.open(id, bytes) });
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
