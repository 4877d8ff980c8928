import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import type { Location } from "../../lib/store/place";
import { newThread } from "../thread";
import { type Answer, type Call, handedOver, isAnswered, withBuffers } from "./calls";
import type { Clerk, Ledger } from "./clerk";

/** A clerk on a thread of its own, for a data directory: SQLite does its work on the thread that calls it. */
export class ClerkThread implements Clerk {
  readonly #thread: Worker;
  readonly #waiting: ((answer: Answer) => void)[] = [];
  readonly #ledger = new Proxy({} as Ledger, {
    get:
      (_, name: keyof Ledger) =>
      (...given: unknown[]) =>
        this.#call([name, given]),
  });

  constructor(location: Location) {
    this.#thread = newThread("clerk", location).on("message", (answer) => this.#waiting.shift()?.(answer));
  }

  async write<T>(work: (ledger: Ledger) => Promise<T>, synced: boolean): Promise<T> {
    await this.#call(["begin", [synced]]);
    const result = await work(this.#ledger).catch(async (error) => {
      await this.#call(["end", [false]]).catch(() => {});
      throw error;
    });
    await this.#call(["end", [true]]);
    return result;
  }

  async close(): Promise<void> {
    this.#thread.postMessage(null);
    await once(this.#thread, "exit");
  }

  async #call(call: Call): Promise<unknown> {
    this.#thread.postMessage(...handedOver(call));
    if (!isAnswered(call)) return undefined;
    const answer = await new Promise<Answer>((resolve) => this.#waiting.push(resolve));
    if ("failure" in answer) throw answer.failure;
    return withBuffers(answer.value);
  }
}
