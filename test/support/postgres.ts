// A real PostgreSQL on loopback, in a directory of its own.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client } from "pg";
import { findProgram } from "../../scripts/postgres.js";
import { scratchDirectory } from "./product";
import { freePort } from "./servers";

/** PostgreSQL refuses to run as root. */
const USER = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

export async function ask(url: string, sql: string): Promise<unknown[][]> {
  const client = new Client(url).on("error", () => {});
  await client.connect();
  return (await client.query({ text: sql, rowMode: "array" }).finally(() => client.end())).rows;
}

/** Makes an empty database on a server, and returns its URL. */
export async function newDatabase(server: string): Promise<string> {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await ask(server, `CREATE DATABASE ${name}`);
  return new URL(name, server).href;
}

export class Postgres {
  readonly home = scratchDirectory();
  child: ChildProcess | undefined;
  port = 0;

  constructor(private readonly settings: string[] = []) {
    if (USER) chownSync(this.home, USER.uid, USER.gid);
    execFileSync(
      findProgram("initdb"),
      ["-D", ".", "-U", "goodput", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"],
      { ...USER, cwd: this.home },
    );
    writeFileSync(
      join(this.home, "pg_hba.conf"),
      "host all goodput 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n",
    );
    process.once("exit", () => this.child?.kill("SIGQUIT"));
  }

  get url(): string {
    return `postgres://goodput@127.0.0.1:${this.port}/postgres`;
  }

  /** Starts the server. A second start uses the same port. */
  async start(): Promise<this> {
    this.port ||= await freePort();
    const settings = [
      "listen_addresses=127.0.0.1",
      `port=${this.port}`,
      "unix_socket_directories=",
      "max_connections=200",
      ...this.settings,
    ];
    const child = spawn(findProgram("postgres"), ["-D", ".", ...settings.map((setting) => `--${setting}`)], {
      ...USER,
      cwd: this.home,
      stdio: "ignore",
    });
    for (this.child = child; !(await ask(this.url, "SELECT 1").catch(() => false)); await setTimeout(50))
      if (child.exitCode !== null) throw new Error(`postgres exited with ${child.exitCode}`);
    return this;
  }

  /** Stops the server without a checkpoint, so that the server must recover from its log. */
  async crash(): Promise<void> {
    if (this.child?.exitCode === null) await Promise.all([once(this.child, "exit"), this.child.kill("SIGQUIT")]);
  }

  async stop(): Promise<void> {
    await this.crash();
    rmSync(this.home, { recursive: true, force: true });
  }
}

const ORDINARY = { username: "ordinary", password: "sesame" };

/** Sets up the shards of a database as the manual describes, for a user with no privileges. Returns that user's URL. */
export async function addShards(coordinator: string, shards: string[]): Promise<string> {
  const { username, password } = ORDINARY;
  for (const url of [coordinator, ...shards])
    await ask(url, `CREATE USER ${username} PASSWORD '${password}'; ALTER DATABASE postgres OWNER TO ${username}`);
  const servers = shards.map((url, at) => {
    const [{ hostname, port }, server] = [new URL(url), `goodput_shard_${at + 1}`];
    return `CREATE SERVER ${server} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '${hostname}', port '${port}', dbname 'postgres');
      CREATE USER MAPPING FOR ${username} SERVER ${server} OPTIONS (user '${username}', password '${password}');
      ALTER SERVER ${server} OWNER TO ${username};`;
  });
  await ask(coordinator, `CREATE EXTENSION postgres_fdw; CREATE EXTENSION dblink; ${servers.join("")}`);
  return Object.assign(new URL(coordinator), ORDINARY).href;
}
