// The state of one Service Bus queue and its dead-letter queue, for the stand-in in service-bus.ts.
import { randomUUID } from "node:crypto";
import rhea from "rhea";

const { types } = rhea;

export class Queue {
  /** The dead letters, in the order in which they died, which is the order in which they are delivered. */
  dead = [];
  /** What was sent to the queue itself: each message as rhea decodes it, with its `bytes`. */
  arrived = [];
  lockMs = 60_000;
  duplicateDetection = false;
  /** Returns the AMQP error condition with which to refuse a message that is sent, if any. */
  refuse = (_message) => undefined;
  /** Whether a peek shows a dead letter. On a partitioned queue it may not. */
  isPeekable = (_letter) => true;
  #seenIds = new Set();
  #last = 0n;

  /** Adds a dead letter. A message keeps its sequence number when it dies, so the number may be a low one. */
  addDead(message = {}, sequence = this.#last + 1n) {
    if (sequence > this.#last) this.#last = sequence;
    const own = {
      message_id: `m${sequence}`,
      body: rhea.message.data_section(Buffer.from(`b${sequence}`)),
      ...message,
    };
    this.#seenIds.add(own.message_id);
    const letter = { sequence, message: own, deliveries: 0, token: undefined, lockedUntil: 0, deferred: false };
    this.dead.push(letter);
    return letter;
  }

  /** A duplicate is confirmed and dropped. */
  accept(message) {
    if (!(this.duplicateDetection && this.#seenIds.has(message.message_id))) this.arrived.push(message);
    this.#seenIds.add(message.message_id);
  }

  /** A peek is in the order of sequence numbers, shows locked messages too, and returns at most 250. */
  peek(from, count) {
    return this.dead
      .filter((letter) => letter.sequence >= from && this.isPeekable(letter))
      .sort((a, b) => Number(a.sequence - b.sequence))
      .slice(0, Math.min(count, 250));
  }

  isLocked = (letter) => letter.lockedUntil > Date.now();

  listAvailable = () => this.dead.filter((letter) => !letter.deferred && !this.isLocked(letter));

  lock(letter) {
    letter.deliveries++;
    letter.token = randomUUID();
    letter.lockedUntil = Date.now() + this.lockMs;
    return letter.token;
  }

  findLocked = (token) => this.dead.find((letter) => letter.token === token && this.isLocked(letter));

  /** Returns false if the lock has been lost. */
  settle(token, isCompleted) {
    const letter = this.findLocked(token);
    if (!letter) return false;
    letter.lockedUntil = 0;
    if (isCompleted) this.dead.splice(this.dead.indexOf(letter), 1);
    return true;
  }

  encode({ sequence, message, deliveries, lockedUntil, deferred }) {
    const number = Buffer.alloc(8);
    number.writeBigInt64BE(sequence);
    return rhea.message.encode({
      ...message,
      delivery_count: 10 + deliveries,
      application_properties: { DeadLetterReason: "MaxDeliveryCountExceeded", ...message.application_properties },
      message_annotations: {
        "x-opt-sequence-number": types.wrap_long(number),
        "x-opt-enqueued-time": new Date(1e12),
        "x-opt-locked-until": new Date(lockedUntil),
        "x-opt-message-state": types.wrap_int(deferred ? 1 : 0),
      },
    });
  }
}
