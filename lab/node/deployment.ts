import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask } from "../../test/support/postgres";
import { freePort } from "../../test/support/servers";
import type { Service } from "../harness/programs";
import type { Run } from "../harness/run";

type Environment = Record<string, string>;

export interface WebService extends Service {
  url: string;
}

export const TRACING = ["--require", "@opentelemetry/auto-instrumentations-node/register"];

/** The Node services of one scenario, with their database, their Redis and their faults. */
export class Deployment {
  readonly #webServices: [name: string, Service][] = [];

  private constructor(
    private readonly run: Run,
    readonly database: string,
    readonly redis: string,
    private readonly faults: string,
    private readonly settings: Environment,
  ) {}

  /** Every service gets the `settings`. */
  static async create(run: Run, settings: Environment = {}): Promise<Deployment> {
    const [database, redis] = [await run.startPostgres(), await run.startRedis()];
    await ask(database, readFileSync(join(run.built, "schema.sql"), "utf8"));
    const faults = mkdtempSync(join(run.built, "faults-"));
    run.keep({ url: faults, stop: async () => rmSync(faults, { recursive: true }) });
    return new Deployment(run, database, redis, faults, settings);
  }

  #start(name: string, nodeArguments: string[], env: Environment, port?: number): Promise<Service> {
    return this.run.startService({
      name,
      command: [process.execPath, "--require", "./isolate.js", ...nodeArguments],
      cwd: this.run.built,
      port,
      env: {
        DATABASE_URL: this.database,
        CACHE_URL: this.redis,
        FAULTS: this.faults,
        OTEL_RESOURCE_ATTRIBUTES: "service.version=1.0.0",
        ...this.settings,
        ...env,
      },
    });
  }

  /** Give `env.PORT` to start a service again at its old address. */
  async startWebService(name: string, env: Environment = {}, flags = TRACING): Promise<WebService> {
    const port = Number(env.PORT ?? (await freePort()));
    const script = name === "shop" ? "shop/main.js" : `${name}.js`;
    const service = await this.#start(name, [...flags, script], { ...env, PORT: String(port) }, port);
    this.#webServices.push([name, service]);
    return { ...service, url: `http://127.0.0.1:${port}` };
  }

  /** Starts payments and stock, and returns the shop's settings for them. */
  async startCallees(paymentsReplicas: string[] = ["a"]): Promise<Environment> {
    const [stock, ...payments] = await Promise.all([
      this.startWebService("stock"),
      ...paymentsReplicas.map((REPLICA) => this.startWebService("payments", { REPLICA })),
    ]);
    return { STOCK_URL: stock.url, PAYMENTS_URLS: payments.map(({ url }) => url).join() };
  }

  /** Starts the worker and the mail provider, and returns the shop's settings for the queue. */
  async startWorker(env: Environment = {}): Promise<Environment> {
    const mail = await this.startWebService("mail", {}, []);
    const settings = { QUEUE_URL: this.redis, ...env };
    await this.#start("worker", [...TRACING, "worker.js"], { ...settings, MAIL_URL: mail.url });
    return settings;
  }

  /** Kills every replica of a service. */
  async kill(name: string): Promise<void> {
    await Promise.all(this.#webServices.map(([own, service]) => own === name && service.kill()));
  }

  switchOn(fault: string): void {
    writeFileSync(join(this.faults, fault), "");
  }

  /** Keeps a fault on between two times, which are in seconds from now. */
  async scheduleFault(fault: string, from: number, to: number): Promise<void> {
    await this.run.after(from, `${fault} on`, () => this.switchOn(fault));
    await this.run.after(to - from, `${fault} off`, () => rmSync(join(this.faults, fault)));
  }
}
