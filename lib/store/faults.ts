import { BroadcastChannel } from "node:worker_threads";
import { toErrorMessage, UserError } from "../errors";

/** Senders and the accountant retry well within this time, so a fault that lasts is never forgotten. */
const REMEMBERED_MS = 10_000;

/**
 * Tells every thread that uses a store why a write failed. The cause cannot be stored, because the disk may be full.
 */
export class Faults {
  onNote: ((cause: string) => void) | undefined;
  readonly #channel: BroadcastChannel;
  #last = { cause: "", at: -Infinity };

  constructor(store: string) {
    this.#channel = new BroadcastChannel(store).unref();
    this.#channel.onmessage = (event) => this.note(event.data);
  }

  /** The cause of the most recent fault, or null if there has been no recent fault. */
  get current(): string | null {
    return performance.now() - this.#last.at < REMEMBERED_MS ? this.#last.cause : null;
  }

  /** Tells the other threads about a fault. Also logs the fault, unless it is already the current one. */
  report(what: string, error: unknown): void {
    const cause = toErrorMessage(error);
    if (cause !== this.current) console.error(`goodput: ${what}:`, error instanceof UserError ? cause : error);
    this.note(cause);
    this.#channel.postMessage(cause);
  }

  close(): void {
    this.#channel.close();
  }

  /** Records a fault that another thread or process has reported. */
  note(cause: string): void {
    this.#last = { cause, at: performance.now() };
    this.onNote?.(cause);
  }
}
