// An untraced stand-in for the service that a worker asks before and after its transaction. It causes most faults.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { chooseFault, type Fault } from "./faults";

export class Catalog {
  /** False once the faults are fixed. */
  faulty = true;
  /** The faults that each order has met, one for each try. */
  readonly met = new Map<number, (Fault | undefined)[]>();

  readonly #holds: ((release: () => void) => void)[] = [];
  readonly #server = createServer(({ url = "" }, response) => {
    const [, resource, id] = url.split("/");
    const faults = this.met.get(Number(id)) ?? [];
    this.met.set(Number(id), faults);
    const answer = (status: number, body = {}): unknown =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (resource === "shipping-dates") {
      if (faults.at(-1) === "error after the commit") return answer(503);
      const hold = this.#holds.shift();
      return hold ? hold(() => answer(200)) : answer(200);
    }
    const fault = this.faulty ? chooseFault(this.seed, Number(id), faults.length) : undefined;
    faults.push(fault);
    if (fault === "timeout") return;
    if (fault === "503") return answer(503);
    // The workers forget that an article can have no price.
    answer(200, {
      price: fault === "bug" ? null : { cents: 250 },
      creditApproved: fault !== "rollback",
      note: fault ?? "",
    });
  });

  constructor(private readonly seed: number) {}

  /** Returns the URL. */
  async start(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /**
   * Waits for a worker that has committed an order and is about to finish it, and returns a function that lets the
   * worker go on. Returns undefined if no worker comes in time.
   */
  holdAfterCommit(withinMs: number): Promise<(() => void) | undefined> {
    return new Promise((resolve) => {
      this.#holds.push(resolve);
      setTimeout(() => {
        if (this.#holds.includes(resolve)) this.#holds.splice(this.#holds.indexOf(resolve), 1);
        resolve(undefined);
      }, withinMs);
    });
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }
}
