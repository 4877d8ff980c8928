import { setTimeout } from "node:timers/promises";
import { Client } from "pg";
import { Postgres } from "../../test/support/postgres";
import { type Server, startRabbitMq, startRedis } from "../../test/support/servers";
import { type Service, type ServiceOptions, startService } from "./programs";
import { type Recorder, startRecorder } from "./recorder";
import { addOne, type ScenarioDescription, type Truth, TruthCounter } from "./truth";
import { actAsUser, send, sendTraffic, type Traffic, type UserHabits, type UserRequest } from "./users";

/** One thing that happens to a system, from its start to its end. */
export interface Scenario extends ScenarioDescription {
  /** Starts the services, sends the traffic, and returns when all work has ended. */
  play(run: Run): Promise<void>;
}

export interface Recording extends Pick<TruthCounter, "truth" | "visits" | "retriedAt"> {
  spans: Buffer;
}

/** Batch processors export every 200 ms, so all spans have left after this time. */
const EXPORT_MS = 1000;

/** What a scenario can do. Everything that it starts is stopped when the scenario ends, the last thing first. */
export class Run {
  readonly #stops: (() => Promise<unknown>)[] = [];
  readonly #repeats: Promise<void>[] = [];
  readonly #servers = new Map<string, Server["stop"]>();
  #ended = false;
  #users = 0;

  private constructor(
    /** The directory that the system was built into. */
    readonly built: string,
    private readonly recorder: Recorder,
    private readonly scenario: Scenario,
    private counter = new TruthCounter(scenario),
  ) {}

  static async record(scenario: Scenario, built: string, forwardTo?: string): Promise<Recording> {
    const recorder = await startRecorder(forwardTo);
    const run = new Run(built, recorder, scenario);
    try {
      await scenario.play(run);
    } finally {
      run.#ended = true;
      await Promise.all(run.#repeats);
      await setTimeout(EXPORT_MS);
      for (const stop of run.#stops.toReversed()) await stop();
    }
    const { truth, visits, retriedAt } = run.counter;
    return { spans: await recorder.finish(), truth, visits, retriedAt };
  }

  /** The counts so far. */
  get truth(): Truth {
    return this.counter.truth;
  }

  async startService(options: ServiceOptions): Promise<Service> {
    const service = await startService(options, this.recorder.endpoint, (line) => this.counter.readLine(line));
    this.#stops.push(service.stop);
    return service;
  }

  /** Keeps a server until the scenario ends, and returns its URL. */
  keep({ url, stop }: Server): string {
    this.#stops.push(stop);
    this.#servers.set(url, stop);
    return url;
  }

  /** Ends a database or a broker at once, with no orderly shutdown. */
  async killServer(url: string): Promise<void> {
    await this.#servers.get(url)?.();
  }

  /** Leaves everything so far, such as a warm-up, out of the spans and the truth. */
  async startAfresh(): Promise<void> {
    await setTimeout(EXPORT_MS);
    this.recorder.clear();
    this.counter = new TruthCounter(this.scenario);
  }

  async startPostgres(): Promise<string> {
    const server = await new Postgres().start();
    return this.keep({ url: server.url, stop: () => server.stop() });
  }

  async startRedis(): Promise<string> {
    return this.keep(await startRedis());
  }

  async startRabbitMq(): Promise<string> {
    return this.keep(await startRabbitMq());
  }

  /** Returns when every user has an answer or has given up. */
  async sendTraffic(traffic: Traffic): Promise<void> {
    const firstIndex = this.#users;
    this.#users += traffic.seconds * traffic.perSecond;
    await sendTraffic(traffic, firstIndex, this.counter);
  }

  /** Sends one user, and returns when that user has an answer or has given up. */
  sendUser(habits: UserHabits): Promise<void> {
    return actAsUser(habits, this.#users++, this.counter);
  }

  /** Repeats a probe, a scrape or a stream until the scenario ends. It hangs up after `patienceMs`. */
  repeatInBackground({ name, ...request }: UserRequest, pauseMs: number, patienceMs = 5000): void {
    const repeat = async (): Promise<void> => {
      for (; !this.#ended; await setTimeout(pauseMs)) {
        await send(request, patienceMs);
        addOne(this.truth.background, name);
      }
    };
    this.#repeats.push(repeat());
  }

  /** Waits for some seconds, records an event such as a fault, and then makes it happen. */
  async after(seconds: number, name: string, happen: () => unknown): Promise<void> {
    await setTimeout(1000 * seconds);
    this.truth.events.push({ name, at: Date.now() });
    await happen();
  }

  async lockTable(database: string, table: string, seconds: number): Promise<void> {
    const client = new Client(database);
    await client.connect();
    await client.query(`BEGIN; LOCK TABLE ${client.escapeIdentifier(table)}`);
    await this.after(seconds, "unlock", () => client.end());
  }

  /** Waits until the truth passes a test, such as that every job has ended. */
  async waitUntil(description: string, test: (truth: Truth) => boolean, seconds = 60): Promise<void> {
    for (const end = Date.now() + 1000 * seconds; !test(this.truth); await setTimeout(100))
      if (Date.now() > end) throw new Error(`waited ${seconds} s until ${description}: ${JSON.stringify(this.truth)}`);
  }
}
