import type { BrokerMessage, QueueReader } from "../../brokers/broker";
import type { DeadLetter, Replay, Verdict } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { recoverGroups } from "../custody/recover-groups";
import { GroupOrder, holdsGroupBack } from "../group-order";
import { COUNTS_DELIVERIES, inspectQueue, storeBrowsed } from "../ingest/browsing";
import { Reconciler } from "../ingest/reconciler";
import { readById } from "../read-by-id";
import { toIds } from "../records";
import { locateOriginal, type OriginalLocation } from "./eligibility";
import { GONE_REASON } from "./reasons";
import { SendQueue } from "./send-queue";
import { findSender, recordSkips } from "./trail";

/** A planned dead letter whose original has been found. */
export interface ReplayCandidate {
  id: number;
  planned: Verdict;
  /** Undefined if the original has been deleted since the run began, because the dead letter was resolved. */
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

/** Finds the originals of a replay's waiting messages, in custody and with the broker, and gives them out in order. */
export class OriginalFinder {
  /** The dead letters that must still be searched for in the broker. */
  readonly #wanted = new Set<number>();
  /** The messages that were read from the broker, and have not been given out. */
  readonly #found = new Map<number, BrokerMessage>();
  readonly #queue: SendQueue;
  #open: { reader: QueueReader; reconciler: Reconciler; since: number; searchedMs?: number } | undefined;

  private constructor(
    private readonly connection: BrokerConnection,
    private readonly replay: Replay,
    private readonly planned: Map<number, Verdict>,
    readonly order: GroupOrder,
  ) {
    this.#queue = new SendQueue(order.split([...planned.keys()]));
  }

  static async open(connection: BrokerConnection, replay: Replay): Promise<OriginalFinder> {
    const { app, source } = connection;
    const items = await app.store.deadLetters.items(replay.id, "waiting", 0, Number.MAX_SAFE_INTEGER);
    const planned = new Map(items.map(({ letter, verdict }) => [letter, verdict]));
    await recoverGroups(connection);
    const order = await GroupOrder.read(app.store.deadLetters, source, [...planned.keys()]);
    const finder = new OriginalFinder(connection, replay, planned, order);
    await finder.#locate([...planned.keys()], (letter, isStored) =>
      locateOriginal(letter, isStored, undefined, source),
    );
    return finder;
  }

  /** Returns fewer than `count` candidates only when there are no more. */
  async take(count: number): Promise<ReplayCandidate[]> {
    const { since = Infinity, searchedMs = 0 } = this.#open ?? {};
    if (Date.now() - since > Math.max(LONGEST_HOLD_MS, LEAST_HOLD_PER_SEARCH * searchedMs)) await this.close();
    const ids = this.#queue.take(count);
    while (ids.length < count && this.#wanted.size > 0) {
      await this.#readFromBroker();
      ids.push(...this.#queue.take(count - ids.length));
    }
    const { app, cipher } = this.connection;
    const encrypted = await app.store.deadLetters.custody(ids.filter((id) => !this.#found.has(id)));
    return ids.map((id) => {
      const [brokerMessage, bytes] = [this.#found.get(id), encrypted.get(id)];
      this.#found.delete(id);
      const original = brokerMessage ? brokerMessage.original : bytes && cipher.decrypt(id, bytes);
      return { id, planned: this.planned.get(id) as Verdict, original, brokerMessage };
    });
  }

  async remove(sent: ReplayCandidate[]): Promise<void> {
    const messages = sent.flatMap(({ brokerMessage }) => brokerMessage ?? []);
    if (messages.length > 0) await this.#open?.reader.remove(messages);
  }

  /** Gives back to the broker every message that is being held. */
  async close(): Promise<void> {
    for (const id of this.#found.keys()) this.#wanted.add(id);
    this.#queue.withdraw([...this.#found.keys()]);
    this.#found.clear();
    const reader = this.#open?.reader;
    this.#open = undefined;
    await reader?.close();
  }

  /** Queues the messages that are in custody, notes those to search for, and skips the rest. */
  async #locate(ids: number[], locate: (letter: DeadLetter, isStored: boolean) => OriginalLocation): Promise<void> {
    const { deadLetters } = this.connection.app.store;
    const missing = new Set(ids);
    for await (const letters of readById(deadLetters, ids)) {
      const stored = await deadLetters.inCustody(toIds(letters));
      const skipped: { letter: number; why: string }[] = [];
      for (const letter of letters) {
        const location = locate(letter, stored.has(letter.id));
        missing.delete(letter.id);
        if (location === "broker") this.#wanted.add(letter.id);
        else if (location === "custody") this.#queue.addStored(letter.id);
        else {
          skipped.push({ letter: letter.id, why: location.why });
          if (holdsGroupBack(letter)) this.order.block(letter.id);
        }
      }
      await this.#skip(skipped);
    }
    await this.#skip(Array.from(missing, (letter) => ({ letter, why: "it has been removed" })));
    this.#releaseStored();
  }

  async #skip(skipped: { letter: number; why: string }[]): Promise<void> {
    if (skipped.length === 0) return;
    const { id: replay } = this.replay;
    await this.connection.app.store.deadLetters.write(async (writer) => {
      await writer.moveItems(skipped.map((item) => ({ ...item, replay, state: "skipped" })));
      await recordSkips(writer, replay, { at: Date.now(), actor: findSender(this.replay) }, skipped);
    });
    for (const { letter } of skipped) this.#queue.drop(letter);
  }

  /** A message in custody waits for the older ones that are with the broker, so that the queue's own order is kept. */
  #releaseStored(): void {
    let oldestWanted = Infinity;
    for (const id of this.#wanted) oldestWanted = Math.min(oldestWanted, id);
    this.#queue.releaseStored(oldestWanted);
  }

  async #readFromBroker(): Promise<void> {
    const { connection } = this;
    if (!this.#open) {
      const { harm } = await inspectQueue(connection);
      if (harm) return this.#endSearch(harm);
      this.#open = {
        reader: await (await connection.broker()).open("pick"),
        reconciler: new Reconciler(connection.app, "broker"),
        since: Date.now(),
      };
    }
    const open = this.#open;
    if (connection.counted) return this.#endSearch(COUNTS_DELIVERIES);
    const batch = await open.reader.read();
    if (batch.length === 0) return this.#endSearch(undefined);
    const letters = await storeBrowsed(connection, open.reconciler, batch);
    for (const [at, id] of toIds(letters).entries()) {
      if (!this.#wanted.delete(id)) continue;
      this.#found.set(id, batch[at] as BrokerMessage);
      this.#queue.releaseStored(id);
      this.#queue.add(id);
      open.searchedMs ??= Date.now() - open.since;
    }
    if (this.#wanted.size === 0) this.#releaseStored();
  }

  /** Skips the messages that were not found, unless an original is stored, as it is after a send that was in doubt. */
  #endSearch(harm: string | undefined): Promise<void> {
    const ids = [...this.#wanted].sort((a, b) => a - b);
    this.#wanted.clear();
    return this.#locate(ids, (letter, isStored) => {
      const location = locateOriginal(letter, isStored, harm, this.connection.source);
      if (location !== "broker") return location;
      return isStored ? "custody" : { why: GONE_REASON };
    });
  }
}
