// Starts the Python services with the commands that their own manuals give.

import { mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { ask } from "../../test/support/postgres";
import { freePort } from "../../test/support/servers";
import type { Service } from "../harness/programs";
import type { Run } from "../harness/run";

export const PYTHON_SOURCES = join(PACKAGE_ROOT, "lab", "python");

type Settings = Record<string, string>;

/**
 * A request takes the plan at its order id or product id, modulo the number of plans. A plan says what happens to each
 * try in turn, and later tries succeed. A number is a status, and `lose` does the work but closes the connection.
 */
export type FaultPlans = (number | "ok" | "slow" | "lose")[][];

export const NO_FAULTS: FaultPlans = [[]];

export interface FlaskService {
  url: string;
  setFaults(plans: FaultPlans): void;
  kill(): Promise<void>;
  restart(): Promise<void>;
}

function makeScratchDirectory(run: Run): string {
  const directory = mkdtempSync(join(run.built, "scratch-"));
  return run.keep({ url: directory, stop: async () => rmSync(directory, { recursive: true }) });
}

function startProgram(run: Run, name: string, command: string[], env: Settings, port?: number): Promise<Service> {
  const PATH = [join(run.built, "venv", "bin"), process.env.PATH].join(delimiter);
  const defaults = { PATH, OTEL_RESOURCE_ATTRIBUTES: "service.version=1.0.0" };
  return run.startService({ name, command, port, cwd: join(PYTHON_SOURCES, "app"), env: { ...defaults, ...env } });
}

function makeFaultFile(run: Run): { file: string; setFaults(plans: FaultPlans): void } {
  const file = join(makeScratchDirectory(run), "faults.json");
  function setFaults(plans: FaultPlans): void {
    // The rename keeps the service from reading half a file.
    writeFileSync(`${file}.new`, JSON.stringify(plans));
    renameSync(`${file}.new`, file);
  }
  setFaults(NO_FAULTS);
  return { file, setFaults };
}

async function startFlask(run: Run, name: string, launcher: string[], env: Settings): Promise<FlaskService> {
  const [port, { file, setFaults }] = [await freePort(), makeFaultFile(run)];
  const url = `http://127.0.0.1:${port}`;
  const server = ["gunicorn", `--bind=127.0.0.1:${port}`, "--no-control-socket", `${name}:app`];
  // Gunicorn listens before its worker has loaded the application, so gunicorn.conf.py says when it is ready.
  const start = (): Promise<Service> => startProgram(run, name, [...launcher, ...server], { ...env, FAULT_FILE: file });
  let service = await start();
  return {
    url,
    setFaults,
    kill: () => service.kill(),
    async restart() {
      service = await start();
    },
  };
}

export const startProviders = (run: Run): Promise<FlaskService> => startFlask(run, "providers", [], {});

export interface FastApiService extends Service {
  url: string;
  setFaults(plans: FaultPlans): void;
}

export async function startFastApi(run: Run, name: string, module: string, env: Settings): Promise<FastApiService> {
  const [port, { file, setFaults }] = [await freePort(), makeFaultFile(run)];
  const command = ["opentelemetry-instrument", "uvicorn", `${module}:app`, "--host=127.0.0.1", `--port=${port}`];
  const service = await startProgram(run, name, command, { ...env, FAULT_FILE: file }, port);
  return { ...service, url: `http://127.0.0.1:${port}`, setFaults };
}

const CELERY = ["opentelemetry-instrument", "celery", "--app=tasks"];

export const startWorker = (run: Run, env: Settings): Promise<Service> =>
  startProgram(run, "worker", [...CELERY, "worker", "--concurrency=2"], env);

export const startBeat = (run: Run, env: Settings): Promise<Service> =>
  startProgram(run, "beat", [...CELERY, "beat", `--schedule=${join(makeScratchDirectory(run), "schedule")}`], env);

export interface Backends {
  database: string;
  redis: string;
  payments: FlaskService;
  providers: FlaskService;
  warehouses: [FlaskService, ...FlaskService[]];
  /** The addresses of all of these, as the shop and Celery read them. */
  env: Settings;
}

/** Starts everything that the shop calls. */
export async function startBackends(run: Run, warehouseCount: 1 | 2 = 1, settings: Settings = {}): Promise<Backends> {
  const [database, redis] = [await run.startPostgres(), await run.startRedis()];
  await ask(database, readFileSync(join(PYTHON_SOURCES, "schema.sql"), "utf8"));
  const startTraced = (name: string): Promise<FlaskService> =>
    startFlask(run, name, ["opentelemetry-instrument"], { ...settings, DATABASE_URL: database });
  const [providers, payments, ...warehouses] = await Promise.all([
    startProviders(run),
    startTraced("payments"),
    startTraced("warehouse"),
    ...(warehouseCount === 2 ? [startTraced("warehouse")] : []),
  ]);
  const env = {
    ...settings,
    DATABASE_URL: database,
    REDIS_URL: redis,
    PAYMENTS_URL: payments.url,
    PROVIDERS_URL: providers.url,
    WAREHOUSE_URLS: warehouses.map(({ url }) => url).join(","),
  };
  return { database, redis, payments, providers, warehouses, env };
}

/** Returns the shop's URL. */
export const startShop = async (run: Run, backends: Backends, env: Settings = {}): Promise<string> =>
  (await startFastApi(run, "shop", "shop", { ...backends.env, ...env })).url;
