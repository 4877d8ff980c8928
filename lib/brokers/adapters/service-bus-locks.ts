// Service Bus removes only a message that is locked, and it cannot lock a message by its number. So to lock one
// message, this file receives the messages ahead of it too, and keeps them locked so that they are not received again.
import { setTimeout } from "node:timers/promises";
import { isServiceBusError, type ServiceBusReceiver } from "@azure/service-bus";
import type Long from "long";
import { LeftOutError, NotSentError } from "../broker";
import { BATCH, type DeadLetterQueue, type StoredMessage } from "./service-bus-queue";

/**
 * The SDK's receiver stops 2,048 messages after the oldest one that it has not settled. So each receiver is used for
 * only this many messages.
 */
const PER_RECEIVER = 1000;
/**
 * How many messages a search locks after it has passed the one that it wants, if the service has so far delivered in
 * the order of the numbers. Each lock must be renewed, so one locked message must not cause a whole queue to be locked.
 */
const MOST_BEYOND = 5000;
const WAIT_MS = 2000;
const RENEWALS_AT_ONCE = 25;
const LEAST_RENEWAL_WAIT_MS = 100;

const GONE = "the broker no longer has it";
const LOCKED =
  "Service Bus has it but did not deliver it, so another reader or an interrupted replay has probably locked it. Plan it again later";

/** What a peek has shown of a message. */
export type Peeked = Pick<StoredMessage, "sequenceNumber" | "state">;

interface Link {
  receiver: ServiceBusReceiver;
  received: number;
  locks: Set<Lock>;
}

interface Lock {
  message: StoredMessage;
  link: Link;
}

const toKey = ({ sequenceNumber }: Peeked): string => sequenceNumber.toString();
const hasCode = (error: unknown, code: string): boolean => isServiceBusError(error) && error.code === code;

/** The locks of one reading of a queue. */
export class Locks {
  readonly #held = new Map<string, Lock>();
  readonly #links = new Set<Link>();
  #current: Link | undefined;
  /** The messages that have been peeked but not yet received, in the order of their numbers. */
  readonly #ahead = new Map<string, Long>();
  readonly #everReceived = new Set<string>();
  #highest: Long | undefined;
  #isInOrder = true;
  #completed = 0;
  /** How many messages there were to receive. New dead letters could otherwise keep a search going for ever. */
  #total: number | undefined;
  #nextSearch: { wanted: Peeked[]; done: Promise<void> } | undefined;
  #searching: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(private readonly queue: DeadLetterQueue) {}

  /** Notes which messages are in the queue, so that a search receives no more of them than it must. */
  expect(peeked: Peeked[]): void {
    for (const each of peeked)
      if (each.state !== "deferred" && !this.#everReceived.has(toKey(each)))
        this.#ahead.set(toKey(each), each.sequenceNumber);
  }

  /** Throws a `LeftOutError` if the message cannot be locked. Concurrent calls share one search. */
  async lock(peeked: Peeked): Promise<void> {
    if (this.#held.has(toKey(peeked))) return;
    if (!this.#nextSearch) {
      const wanted: Peeked[] = [];
      const done = this.#searching.then(() => {
        this.#nextSearch = undefined;
        return this.#search(wanted);
      });
      this.#searching = done.catch(() => {});
      this.#nextSearch = { wanted, done };
    }
    this.#nextSearch.wanted.push(peeked);
    await this.#nextSearch.done;
    if (!this.#held.has(toKey(peeked)))
      throw new LeftOutError((await this.queue.has(peeked.sequenceNumber)) ? LOCKED : GONE);
  }

  /** Removes the message from the queue. If its lock has been lost, the message is locked once more. */
  async complete(peeked: Peeked, mayLockAgain = true): Promise<void> {
    await this.lock(peeked);
    const lock = this.#held.get(toKey(peeked)) as Lock;
    try {
      await lock.link.receiver.completeMessage(lock.message);
    } catch (error) {
      if (!mayLockAgain || !hasCode(error, "MessageLockLost")) throw error;
      this.#forget(lock);
      return this.complete(peeked, false);
    }
    this.#completed++;
    this.#forget(lock);
  }

  /** Yields the messages that are locked, and then locks and yields the rest of the queue. */
  async *lockAll(): AsyncGenerator<StoredMessage[], void> {
    yield Array.from(this.#held.values(), ({ message }) => message);
    for (let batch = await this.#receive(BATCH); batch.length > 0; batch = await this.#receive(BATCH)) yield batch;
  }

  /** Unlocks every message. A dead-letter queue has no delivery limit, so that cannot drop one. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#searching;
    for (const { receiver, locks } of this.#links) {
      await Promise.allSettled(Array.from(locks, ({ message }) => receiver.abandonMessage(message)));
      await receiver.close();
    }
  }

  async #search(wanted: Peeked[]): Promise<void> {
    const isMissing = (peeked: Peeked): boolean => !this.#held.has(toKey(peeked));
    for (const each of wanted) if (each.state === "deferred" && isMissing(each)) await this.#receiveDeferred(each);
    let missing = wanted.filter(({ state }) => state !== "deferred");
    const last = missing.map(({ sequenceNumber }) => sequenceNumber).sort((a, b) => b.compare(a))[0];
    if (!last) return;
    // The service may deliver in another order than that of the numbers, so a search goes on after it has passed them.
    let hasPassed = false;
    let repeats = 0;
    for (let count = 0; missing.some(isMissing); ) {
      count = Math.min(BATCH, hasPassed ? 2 * count : Math.max(1, this.#listAhead(last, BATCH).length));
      const known = this.#everReceived.size;
      const received = await this.#receive(count);
      repeats += received.length - (this.#everReceived.size - known);
      if (repeats > 2 * this.#everReceived.size + BATCH)
        throw new NotSentError(
          "the locks on the messages ahead of the next one end before it is reached. Raise the queue's lock duration",
        );
      if (received.length === 0 || (hasPassed && this.#hasSearchedEnough(last))) break;
      missing = missing.filter(isMissing);
      if (hasPassed || missing.length === 0 || received.every((each) => each.sequenceNumber.lessThan(last))) continue;
      hasPassed = true;
      for (const each of missing.splice(0)) if (await this.queue.has(each.sequenceNumber)) missing.push(each);
      this.#total ??= (await this.queue.readDepth()) + this.#completed;
    }
    for (const key of this.#listAhead(last, Infinity)) this.#ahead.delete(key);
  }

  #hasSearchedEnough(last: Long): boolean {
    if (this.#everReceived.size >= (this.#total as number)) return true;
    if (!this.#isInOrder) return false;
    const beyond = [...this.#held.values()].filter(({ message }) => message.sequenceNumber.greaterThan(last));
    return beyond.length >= MOST_BEYOND;
  }

  #listAhead(upTo: Long, most: number): string[] {
    const keys: string[] = [];
    for (const [key, sequenceNumber] of this.#ahead) {
      if (keys.length === most || sequenceNumber.greaterThan(upTo)) break;
      keys.push(key);
    }
    return keys;
  }

  async #receive(count: number): Promise<StoredMessage[]> {
    const link = this.#findLink();
    const received = (await link.receiver.receiveMessages(count, { maxWaitTimeInMs: WAIT_MS })) as StoredMessage[];
    for (const each of received) {
      if (!this.#highest?.greaterThan(each.sequenceNumber)) this.#highest = each.sequenceNumber;
      else if (!this.#everReceived.has(toKey(each))) this.#isInOrder = false;
    }
    this.#hold(link, received);
    return received;
  }

  /** Only a deferred message can be received by its number, and it cannot be received in any other way. */
  async #receiveDeferred({ sequenceNumber }: Peeked): Promise<void> {
    const link = this.#findLink();
    try {
      this.#hold(link, (await link.receiver.receiveDeferredMessages(sequenceNumber)) as StoredMessage[]);
    } catch (error) {
      if (!hasCode(error, "MessageNotFound")) throw error;
    }
  }

  #findLink(): Link {
    if (this.#current && this.#current.received < PER_RECEIVER) return this.#current;
    const full = this.#current;
    this.#current = { receiver: this.queue.createReceiver(), received: 0, locks: new Set() };
    this.#links.add(this.#current);
    if (full) this.#closeIfUnused(full);
    return this.#current;
  }

  #hold(link: Link, received: StoredMessage[]): void {
    const locks = received.map((message): Lock => ({ message, link }));
    for (const lock of locks) {
      const key = toKey(lock.message);
      const expired = this.#held.get(key);
      if (expired) this.#forget(expired);
      this.#held.set(key, lock);
      link.locks.add(lock);
      this.#everReceived.add(key);
      this.#ahead.delete(key);
    }
    link.received += locks.length;
    void this.#keepLocked(locks);
  }

  #forget(lock: Lock): void {
    if (!lock.link.locks.delete(lock)) return;
    this.#held.delete(toKey(lock.message));
    this.#closeIfUnused(lock.link);
  }

  #closeIfUnused(link: Link): void {
    if (link !== this.#current && link.locks.size === 0 && this.#links.delete(link))
      link.receiver.close().catch(() => {});
  }

  /** The SDK's own renewal is not used, because it mixes up messages that have the same id. */
  async #keepLocked(batch: Lock[]): Promise<void> {
    const isHeld = (lock: Lock): boolean => !this.#closed && lock.link.locks.has(lock);
    const renew = (lock: Lock): Promise<unknown> =>
      lock.link.receiver.renewMessageLock(lock.message).catch((error) => {
        // After any other error, the next round tries again.
        if (hasCode(error, "MessageLockLost")) this.#forget(lock);
      });
    for (let locks = batch; locks.length > 0; locks = locks.filter(isHeld)) {
      const ends = Math.min(...locks.map(({ message }) => Number(message.lockedUntilUtc)));
      await setTimeout(Math.max(LEAST_RENEWAL_WAIT_MS, (ends - Date.now()) / 2), undefined, { ref: false });
      for (let at = 0; at < locks.length; at += RENEWALS_AT_ONCE)
        await Promise.all(
          locks
            .slice(at, at + RENEWALS_AT_ONCE)
            .filter(isHeld)
            .map(renew),
        );
    }
  }
}
