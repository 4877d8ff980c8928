import { BroadcastChannel } from "node:worker_threads";
import { messageOf, UserError } from "../errors";

/** Senders and the accountant try again well within this, so a fault that lasts is always known. */
const REMEMBERED_MS = 10_000;

/** Tells every thread that uses a store why a write failed. It cannot be written down: the disk may be full. */
export class Faults {
  onNote: ((cause: string) => void) | undefined;
  readonly #channel: BroadcastChannel;
  #last = { cause: "", at: -Infinity };

  constructor(store: string) {
    this.#channel = new BroadcastChannel(store).unref();
    this.#channel.onmessage = (event) => this.note(event.data);
  }

  get current(): string | null {
    return performance.now() - this.#last.at < REMEMBERED_MS ? this.#last.cause : null;
  }

  /** Logs it too, unless it is already known. */
  report(what: string, error: unknown): void {
    const cause = messageOf(error);
    if (cause !== this.current) console.error(`goodput: ${what}:`, error instanceof UserError ? cause : error);
    this.note(cause);
    this.#channel.postMessage(cause);
  }

  close(): void {
    this.#channel.close();
  }

  /** Takes a fault that was reported elsewhere. */
  note(cause: string): void {
    this.#last = { cause, at: performance.now() };
    this.onNote?.(cause);
  }
}
