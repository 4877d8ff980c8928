import { randomBytes } from "node:crypto";
import { isServiceBusError, type ServiceBusMessage, type ServiceBusSender } from "@azure/service-bus";
import { toErrorMessage } from "../../errors";
import { LeftOutError, NotSentError } from "../broker";

const LONGEST_ID = 128;

/** The errors with which the service refuses one message, and those with which it would refuse any. */
const MESSAGE_REFUSALS = ["MessageSizeExceeded", "InvalidOperationError", "ArgumentError", "ArgumentOutOfRangeError"];
const QUEUE_REFUSALS = [
  "MessagingEntityNotFound",
  "MessagingEntityDisabled",
  "QuotaExceeded",
  "ServiceBusy",
  "UnauthorizedAccess",
  // The SDK raises these before it sends.
  "SenderBusyError",
  "SenderNotReadyError",
  "InsufficientCreditError",
];

/** For an error that has no code of its own, the SDK puts the name at the start of the text. */
function nameError(error: unknown): string {
  if (!isServiceBusError(error)) return "";
  return error.code === "GeneralError" ? (error.message.split(":")[0] as string) : error.code;
}

/** For an error that came before the send, or with which the service refused the message. */
function toNotSent(error: unknown): NotSentError {
  if (error instanceof NotSentError) return error;
  const text = toErrorMessage(error instanceof AggregateError ? error.errors.at(-1) : error);
  return new NotSentError(
    nameError(error) === "UnauthorizedAccess" ? `a replay needs the Listen and Send rights: ${text}` : text,
  );
}

export class Sender {
  #renames: Promise<boolean> | undefined;
  /** The last send of each session that has a send under way. */
  readonly #lastSends = new Map<string, Promise<unknown>>();

  constructor(
    private readonly sender: ServiceBusSender,
    private readonly askDuplicateDetection: () => Promise<boolean>,
  ) {}

  /**
   * Returns the message's id if it was given a new one. `prepare` runs before the send, and may refuse it. The messages
   * of one session arrive in the order of the calls.
   */
  send(message: ServiceBusMessage, prepare: () => Promise<void>): Promise<string | undefined> {
    const { sessionId } = message;
    const before = sessionId === undefined ? undefined : this.#lastSends.get(sessionId);
    const sent = this.#sendAfter(before, message, prepare);
    if (sessionId === undefined) return sent;
    const ended = Promise.allSettled([before, sent]).then(() => {
      if (this.#lastSends.get(sessionId) === ended) this.#lastSends.delete(sessionId);
    });
    this.#lastSends.set(sessionId, ended);
    return sent;
  }

  async #sendAfter(
    before: Promise<unknown> | undefined,
    message: ServiceBusMessage,
    prepare: () => Promise<void>,
  ): Promise<string | undefined> {
    let renamed: string | undefined;
    try {
      this.#renames ??= this.askDuplicateDetection();
      // A queue with duplicate detection would confirm an id that it has seen recently, and drop the message.
      if (await this.#renames) renamed = `${message.messageId}-${randomBytes(6).toString("hex")}`.slice(-LONGEST_ID);
      await this.#check(message);
      await prepare();
    } catch (error) {
      throw toNotSent(error);
    }
    await before;
    try {
      await this.sender.sendMessages({ ...message, messageId: renamed ?? message.messageId });
    } catch (error) {
      if (MESSAGE_REFUSALS.includes(nameError(error)))
        throw new LeftOutError(`Service Bus refused it: ${toErrorMessage(error)}`);
      throw QUEUE_REFUSALS.includes(nameError(error)) ? toNotSent(error) : error;
    }
    return renamed;
  }

  /** Opens the link and encodes the message, so that a failure of either is known to have sent nothing. */
  async #check(message: ServiceBusMessage): Promise<void> {
    const batch = await this.sender.createMessageBatch();
    try {
      batch.tryAddMessage(message);
    } catch (error) {
      throw new LeftOutError(`the Service Bus SDK cannot send it: ${toErrorMessage(error)}`);
    }
  }
}
