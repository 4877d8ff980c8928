// Starts the Go services, and switches their faults.

import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask } from "../../test/support/postgres";
import { freePort } from "../../test/support/servers";
import type { Service } from "../harness/programs";
import type { Run } from "../harness/run";

export const PROGRAM = "services";

/**
 * For each kind of call, a list of cases. The call's id picks a case, modulo the length of the list. A case has the
 * fault of each try, and later tries succeed. So `{ charges: [[], ["503", "503"]] }` refuses each odd order twice.
 */
export type FaultPlan = Record<string, string[][]>;

type Settings = Record<string, string>;

export interface GoService {
  url: string;
  setFaults(plan: FaultPlan): void;
  stop(): Promise<void>;
  kill(): Promise<void>;
  /** Starts the service again on the same port. */
  start(version?: string): Promise<void>;
}

/** Makes a directory that is removed when the scenario ends. */
function makeDirectory(run: Run): string {
  const directory = mkdtempSync(join(run.built, "run-"));
  return run.keep({ url: directory, stop: async () => rmSync(directory, { recursive: true, force: true }) });
}

export async function startGoService(
  run: Run,
  name: string,
  settings: Settings = {},
  firstVersion = "1.0.0",
): Promise<GoService> {
  const [port, faultFile] = [await freePort(), join(makeDirectory(run), "faults.json")];
  let running: Service;
  const service: GoService = {
    url: `http://127.0.0.1:${port}`,
    setFaults(plan) {
      // The file is replaced in one step, so that the service never reads half of it.
      writeFileSync(`${faultFile}.new`, JSON.stringify(plan));
      renameSync(`${faultFile}.new`, faultFile);
    },
    stop: () => running.stop(),
    kill: () => running.kill(),
    async start(version = firstVersion) {
      const own = { PORT: String(port), FAULT_FILE: faultFile, OTEL_RESOURCE_ATTRIBUTES: `service.version=${version}` };
      const command = [join(run.built, PROGRAM), name];
      running = await run.startService({ name, command, port, env: { ...own, ...settings } });
    },
  };
  service.setFaults({});
  await service.start();
  return service;
}

const SHOP_SCHEMA = `
  CREATE TABLE products AS SELECT id, 'Product ' || id AS name FROM generate_series(0, 999) AS id;
  CREATE TABLE orders (id int PRIMARY KEY, product int, needs_review boolean DEFAULT false);
  CREATE TABLE customers (id int PRIMARY KEY);
  INSERT INTO orders SELECT 9000 + id, id FROM generate_series(0, 3) AS id`;

export interface ShopBackends {
  payments: [GoService, GoService];
  inventory: GoService;
  database: string;
  redis: string;
  /** The addresses of all of these, as the shop reads them. */
  addresses: Settings;
}

export async function startShopBackends(
  run: Run,
  settings: Settings = {},
  statementTimeoutMs = 20_000,
): Promise<ShopBackends> {
  const database = await run.startPostgres();
  await ask(database, SHOP_SCHEMA);
  const start = (name: string): Promise<GoService> => startGoService(run, name, settings);
  const payments: ShopBackends["payments"] = [await start("payments"), await start("payments")];
  const [inventory, redis] = [await start("inventory"), await run.startRedis()];
  const addresses = {
    // With `passfile`, pgx does not look for a password in the home directory.
    DATABASE_URL: `${database}?sslmode=disable&passfile=/dev/null&statement_timeout=${statementTimeoutMs}`,
    REDIS_URL: redis,
    PAYMENTS_URLS: payments.map(({ url }) => url).join(),
    INVENTORY_ADDRESS: new URL(inventory.url).host,
  };
  return { payments, inventory, database, redis, addresses };
}

export async function startShop(
  run: Run,
  settings: Settings = {},
  statementTimeoutMs?: number,
): Promise<ShopBackends & { shop: GoService }> {
  const backends = await startShopBackends(run, {}, statementTimeoutMs);
  return { ...backends, shop: await startGoService(run, "shop", { ...backends.addresses, ...settings }) };
}

export async function startCarts(run: Run, settings: Settings = {}): Promise<{ carts: GoService; aws: GoService }> {
  const aws = await startGoService(run, "aws-stand-in");
  return { aws, carts: await startGoService(run, "carts", { AWS_STAND_IN_URL: aws.url, ...settings }) };
}

export async function startMailer(run: Run, aws: GoService, payments: GoService): Promise<void> {
  const env = { AWS_STAND_IN_URL: aws.url, PAYMENTS_URLS: payments.url };
  await run.startService({ name: "mailer", command: [join(run.built, PROGRAM), "mailer"], env });
}

const CATALOG_SCHEMA = `CREATE DATABASE catalog;
CREATE TABLE catalog.books (id int PRIMARY KEY, title text);
CREATE TABLE catalog.ratings (book int, aspect int);
INSERT INTO catalog.books VALUES (0, 'Emma'), (1, 'Kim'), (2, 'Walden'), (3, 'Dracula');
`;

/** Starts MariaDB with an empty directory and no accounts, and the service that uses it. */
export async function startCatalog(run: Run): Promise<GoService> {
  const [port, home] = [await freePort(), makeDirectory(run)];
  writeFileSync(join(home, "schema.sql"), CATALOG_SCHEMA);
  const command = [
    ...["mariadbd", "--no-defaults", "--skip-grant-tables", "--skip-name-resolve", "--innodb-log-file-size=8M"],
    ...["--bind-address=127.0.0.1", `--port=${port}`, "--socket=socket", `--datadir=${home}`],
    `--init-file=${join(home, "schema.sql")}`,
    ...(process.getuid?.() === 0 ? ["--user=root"] : []),
  ];
  await run.startService({ name: "mariadb", command, port });
  return startGoService(run, "catalog", { MYSQL_DSN: `catalog@tcp(127.0.0.1:${port})/catalog` });
}
