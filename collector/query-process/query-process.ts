import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout } from "node:timers/promises";
import type { Config } from "../../lib/config/schema";
import { toErrorMessage, UserError } from "../../lib/errors";
import { Child, LIMITS, type ProcessLimits } from "./child";
import { forward, type Upstream } from "./forward";
import type { QuerySource } from "./messages";

const BETWEEN_FAILED_STARTS_MS = 1000;
const EXIT_WAIT_MS = 5000;

/**
 * One run of the process. `upstream` resolves once the process can answer requests, or with undefined if it ends first.
 */
interface RunningChild {
  child: Child;
  listening: Promise<Upstream | undefined>;
  upstream: Promise<Upstream | undefined>;
}

/**
 * Runs queries in a separate process, and restarts that process whenever it ends. A thread would not be enough: a
 * thread that fills its heap can abort the whole server, and nothing limits the memory that it holds outside its heap.
 */
export class QueryProcess {
  #running: RunningChild;
  #source: QuerySource | undefined;
  #markSourceSet: (() => void) | undefined;
  readonly #sourceSet = new Promise<void>((resolve) => {
    this.#markSourceSet = resolve;
  });
  #stopping = false;

  private constructor(
    private readonly rebuild: (config: Config | undefined) => Promise<void>,
    private readonly limits: ProcessLimits,
  ) {
    this.#running = this.#start(["--warm-up"]);
  }

  /** Requests wait until `open` has been called. */
  static async start(rebuild: QueryProcess["rebuild"], limits = LIMITS): Promise<QueryProcess> {
    const started = new QueryProcess(rebuild, limits);
    const { listening, child } = started.#running;
    if (await listening) return started;
    await started.stop();
    throw new UserError(`the dashboard could not start: ${await child.ended}.`);
  }

  /** Resolves once the process has closed any earlier source. */
  async open(source: QuerySource): Promise<void> {
    const replacing = this.#source !== undefined;
    this.#source = source;
    this.#markSourceSet?.();
    const { child, upstream } = this.#running;
    if (!(await upstream) || !replacing) return;
    child.send({ type: "open", source });
    await child.next("opened");
  }

  /** Tells the query process why a write failed. A thread can report a fault only to the threads of its own process. */
  noteFault(cause: string): void {
    this.#running.child.send({ type: "fault", cause });
  }

  /** Forwards a request. If the request gets no response, resolves with the reason. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<string | undefined> {
    const { child, upstream } = this.#running;
    const ready = await upstream;
    if (response.destroyed || (ready && (await forward(request, response, ready)))) return undefined;
    return Promise.race([child.ended, setTimeout(EXIT_WAIT_MS, "the query process closed the connection")]);
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    const { child, listening } = this.#running;
    void listening.then(() => child.send({ type: "stop" }));
    await Promise.race([child.ended, setTimeout(EXIT_WAIT_MS, undefined, { ref: false })]);
    child.kill("the server is stopping");
    await child.ended;
  }

  #start(flags: string[]): RunningChild {
    const child = new Child(this.limits, flags);
    const listening = child.next("listening");
    const upstream = listening.then(async (address) => {
      await this.#sourceSet;
      child.send({ type: "open", source: this.#source as QuerySource });
      return (await child.next("opened")) && address;
    });
    child.on("rebuild", async ({ id, config }) => {
      child.send({ type: "rebuilt", id, failure: await this.rebuild(config).then(() => undefined, toErrorMessage) });
    });
    void child.ended.then(async (cause) => {
      if (!(await upstream)) await setTimeout(BETWEEN_FAILED_STARTS_MS);
      if (this.#stopping) return;
      console.error(`goodput: ${cause}. The query process is being started again, and no span is lost.`);
      // Skip the warm-up, because the overview may be the very query that ended the last process.
      this.#running = this.#start([]);
    });
    return { child, listening, upstream };
  }
}
