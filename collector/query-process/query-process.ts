import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout } from "node:timers/promises";
import type { Config } from "../../lib/config/schema";
import { messageOf, UserError } from "../../lib/errors";
import { Child, LIMITS, type ProcessLimits } from "./child";
import { forward, type Upstream } from "./forward";
import type { QuerySource } from "./messages";

const BETWEEN_FAILED_STARTS_MS = 1000;
const PATIENCE_MS = 5000;

/** One run of the process. `upstream` is known once it can answer, and is undefined if it ended first. */
interface RunningChild {
  child: Child;
  listening: Promise<Upstream | undefined>;
  upstream: Promise<Upstream | undefined>;
}

/**
 * Questions are answered in a process of their own, which is started again whenever it ends. A thread would not do:
 * one that fills its heap can abort the whole process, and nothing limits what it holds outside its heap.
 */
export class QueryProcess {
  #run: RunningChild;
  #source: QuerySource | undefined;
  #provide: (() => void) | undefined;
  readonly #provided = new Promise<void>((resolve) => {
    this.#provide = resolve;
  });
  #stopping = false;

  private constructor(
    private readonly rebuild: (config: Config | undefined) => Promise<void>,
    private readonly limits: ProcessLimits,
  ) {
    this.#run = this.#start(["--rehearse"]);
  }

  /** Requests wait until `open` has been called. */
  static async start(rebuild: QueryProcess["rebuild"], limits = LIMITS): Promise<QueryProcess> {
    const started = new QueryProcess(rebuild, limits);
    const { listening, child } = started.#run;
    if (await listening) return started;
    await started.stop();
    throw new UserError(`the dashboard could not start: ${await child.ended}.`);
  }

  /** Resolves once the process has let go of any earlier source. */
  async open(source: QuerySource): Promise<void> {
    const replacing = this.#source !== undefined;
    this.#source = source;
    this.#provide?.();
    const { child, upstream } = this.#run;
    if (!(await upstream) || !replacing) return;
    child.tell({ type: "open", source });
    await child.next("opened");
  }

  /** Passes on why a write failed, as threads can tell only those of their own process. */
  noteFault(cause: string): void {
    this.#run.child.tell({ type: "fault", cause });
  }

  /** Gives the reason if the request got no answer. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<string | undefined> {
    const { child, upstream } = this.#run;
    const ready = await upstream;
    if (response.destroyed || (ready && (await forward(request, response, ready)))) return undefined;
    return Promise.race([child.ended, setTimeout(PATIENCE_MS, "the query process closed the connection")]);
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    const { child, listening } = this.#run;
    void listening.then(() => child.tell({ type: "stop" }));
    await Promise.race([child.ended, setTimeout(PATIENCE_MS, undefined, { ref: false })]);
    child.kill("the server is stopping");
    await child.ended;
  }

  #start(flags: string[]): RunningChild {
    const child = new Child(this.limits, flags);
    const listening = child.next("listening");
    const upstream = listening.then(async (address) => {
      await this.#provided;
      child.tell({ type: "open", source: this.#source as QuerySource });
      return (await child.next("opened")) && address;
    });
    child.on("rebuild", async ({ id, config }) => {
      child.tell({ type: "rebuilt", id, failure: await this.rebuild(config).then(() => undefined, messageOf) });
    });
    void child.ended.then(async (cause) => {
      if (!(await upstream)) await setTimeout(BETWEEN_FAILED_STARTS_MS);
      if (this.#stopping) return;
      console.error(`goodput: ${cause}. The query process is being started again, and no span is lost.`);
      // The overview may be the very question that ended it, so it is not rehearsed.
      this.#run = this.#start([]);
    });
    return { child, listening, upstream };
  }
}
