// The interface that each broker's adapter implements, and the errors with which an adapter reports a refusal.
import type { RawMessage } from "./message";

/** A message that was read from a broker. */
export interface BrokerMessage<Original = unknown> {
  message: RawMessage;
  /** Everything that is needed to publish the message again. The value must survive `v8.serialize`. */
  original: Original;
  /**
   * True if the message shows that its queue counts each poll as a delivery. A poll or a pick stops at such a message.
   */
  counted?: boolean;
}

/**
 * Why a queue is read. `poll` leaves every message with the broker, and may skip what an earlier poll returned. `pick`
 * reads so that some messages can be removed. `drain` reads so that all messages can be removed.
 */
export type ReadPurpose = "poll" | "pick" | "drain";

export interface QueueReader<Original = unknown> {
  /** Returns the next batch, or an empty batch at the end of the queue. */
  read(): Promise<BrokerMessage<Original>[]>;
  /** Resolves once the broker has accepted the removal. */
  remove(messages: BrokerMessage<Original>[]): Promise<void>;
  /** Gives back to the broker every message that was not removed. */
  close(): Promise<void>;
}

export interface Inspection {
  depth: number;
  /** Why polling could harm the queue's messages. Undefined if polling is safe. */
  harm?: string;
  /** Another reader may be holding or taking messages, so the depth does not show how many the queue has kept. */
  shared?: true;
  /** No message can be removed from the queue, so custody is not possible. */
  appendOnly?: true;
}

/** An open connection to one configured dead-letter queue. */
export interface Broker<Original = unknown> {
  /** A poll returns only new messages, so a message that a poll does not return may still be on the queue. */
  incremental?: boolean;
  /** The queue may have a length limit, at which it drops its oldest message to make room for a new one. */
  dropsOldest?: boolean;
  /** The dead-letter queue delivers each group's messages in the order in which they were put on it. */
  ordersGroups?: boolean;
  /** The configuration says to browse the queue even if the broker cannot show that browsing is safe. */
  isBrowsingForced?: boolean;
  inspect(): Promise<Inspection>;
  /**
   * After `stop` is aborted, a drain asks for no more messages, but still returns those that the broker has delivered.
   */
  open(purpose: ReadPurpose, stop?: AbortSignal): Promise<QueueReader<Original>>;
  /**
   * Sends a message to that queue and to no other. Resolves once the broker has confirmed, with the message's id if the
   * broker gave it a new one. `again` means that the message was replayed before, so the broker may have nothing left
   * of it.
   */
  publish(
    queue: string,
    original: Original,
    addedHeaders: Record<string, string>,
    again?: boolean,
  ): Promise<string | undefined>;
  /**
   * Puts a message from custody back on the dead-letter queue. A broker that gives the message a new identity must add
   * `fingerprint` as a header, so that the message is recognised when it is read again.
   */
  restore?(original: Original, fingerprint: string): Promise<unknown>;
  /**
   * Returns a hash of the message's content if the message may have no room for the headers that Goodput adds. The hash
   * is the same after the message has been restored.
   */
  hashIfFull?(original: Original): string | undefined;
  /** Reads an original from custody as if the broker had just given it. Only a queue with groups needs this. */
  readOriginal?(original: Original): BrokerMessage<Original>;
  /** Throws if the broker would refuse `restore`. */
  checkRestore?(): Promise<void>;
  /**
   * Deletes whatever this process, or an earlier one, declared on the broker in order to restore messages or to publish
   * to these queues.
   */
  cleanUp?(queues: string[]): Promise<void>;
  close(): Promise<void>;
}

/** A broker that can put a message from custody back on its dead-letter queue. */
export type RestoringBroker<Original = unknown> = Broker<Original> & Required<Pick<Broker<Original>, "restore">>;

/** The broker refused the message, so the message is certainly not on the queue. After any other error it may be. */
export class NotSentError extends Error {}

/** The broker refused this message only, so a replay skips the message and continues. */
export class LeftOutError extends NotSentError {}
