import type { RawMessage } from "../ingest/message";

/** A message that a broker has shown or handed over. */
export interface BrokerMessage<Original = unknown> {
  message: RawMessage;
  /** All that is needed to publish it again. It must survive `v8.serialize`. */
  original: Original;
  /** It shows that its queue counts each look as a delivery. A look or a pick reads nothing after it. */
  counted?: boolean;
}

/**
 * `look` reads without harm, and may leave out what an earlier look gave. `pick` reads so that some can be removed.
 * `drain` reads so that all can be.
 */
export type ReadPurpose = "look" | "pick" | "drain";

export interface QueueReader<Original = unknown> {
  /** Empty at the end. */
  read(): Promise<BrokerMessage<Original>[]>;
  /** Resolves once the broker has taken the word. */
  remove(deliveries: BrokerMessage<Original>[]): Promise<void>;
  /** Leaves with the broker whatever was not removed. */
  close(): Promise<void>;
}

export interface Inspection {
  depth: number;
  /** Why looking could do harm, if it could. */
  harm?: string;
  /** Another reader may be holding or taking messages, so the depth does not say what the queue has kept. */
  shared?: true;
  /** Nothing can be removed from it, so it cannot be taken into custody. */
  appendOnly?: true;
}

/** One configured dead-letter queue. */
export interface Broker<Original = unknown> {
  /** A look gives only what is new, so a message's absence from one means nothing. */
  incremental?: boolean;
  /** The queue may have a limit, at which it makes room for a message by dropping its oldest. */
  dropsOldest?: boolean;
  inspect(): Promise<Inspection>;
  /** After `stop`, a drain asks for no more, but still gives what the broker has handed over. */
  open(purpose: ReadPurpose, stop?: AbortSignal): Promise<QueueReader<Original>>;
  /**
   * Sends to that one queue. Resolves once the broker has confirmed, with the message's id if that is new.
   * With `again`, it was replayed before, and the broker may have nothing left of it.
   */
  publish(
    queue: string,
    original: Original,
    marks: Record<string, string>,
    again?: boolean,
  ): Promise<string | undefined>;
  /** Puts back what was taken into custody. `fingerprint` is for a broker that will give it a new identity. */
  restore?(original: Original, fingerprint: string): Promise<unknown>;
  /** Fails if `restore` would be refused. */
  checkRestore?(): Promise<void>;
  /** Deletes what was declared in order to restore, or to publish to these queues, even by an earlier process. */
  cleanUp?(queues: string[]): Promise<void>;
  close(): Promise<void>;
}

/** The broker said no, so the message is certainly not on the queue. After any other failure it may be. */
export class NotSentError extends Error {}

/** The refusal is about this message alone, so a replay leaves it out and goes on. */
export class LeftOutError extends NotSentError {}
