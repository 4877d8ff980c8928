import type { Message } from "../message";

/** A message that a broker has shown or handed over. */
export interface Delivery<Original = unknown> {
  message: Message;
  /** All that is needed to publish it again. It must survive `v8.serialize`. */
  original: Original;
}

/**
 * `look` reads without harm, and may leave out what an earlier look gave. `pick` reads so that some can be removed.
 * `drain` reads so that all can be.
 */
export type Purpose = "look" | "pick" | "drain";

export interface Reader<Original = unknown> {
  /** Empty at the end. */
  read(): Promise<Delivery<Original>[]>;
  /** Resolves once the broker has taken the word. */
  remove(deliveries: Delivery<Original>[]): Promise<void>;
  /** Leaves with the broker whatever was not removed. */
  close(): Promise<void>;
}

export interface Inspection {
  depth: number;
  /** Why looking could do harm, if it could. */
  harm?: string;
}

/** One configured dead-letter queue. */
export interface Broker<Original = unknown> {
  /** A look gives only what is new, so a message's absence from one means nothing. */
  incremental?: boolean;
  inspect(): Promise<Inspection>;
  open(purpose: Purpose): Promise<Reader<Original>>;
  /** Sends to that one queue. Resolves once the broker has confirmed, with the message's id if that is new. */
  publish(queue: string, original: Original, marks: Record<string, string>): Promise<string | undefined>;
  /** Puts back what was taken into custody. `fingerprint` is for a broker that will give it a new identity. */
  restore?(original: Original, fingerprint: string): Promise<unknown>;
  close(): Promise<void>;
}

/** The broker said no, so the message is certainly not on the queue. After any other failure it may be. */
export class NotSentError extends Error {}
