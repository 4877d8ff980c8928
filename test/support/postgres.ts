// A real PostgreSQL on loopback, in a directory of its own.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Client } from "pg";
import { programOf } from "../../scripts/postgres.js";
import { scratchDirectory } from "./product";
import { freePort } from "./servers";

/** It refuses to run as root. */
const USER = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

export async function ask(url: string, sql: string): Promise<unknown[][]> {
  const client = new Client(url).on("error", () => {});
  await client.connect();
  return (await client.query({ text: sql, rowMode: "array" }).finally(() => client.end())).rows;
}

/** Makes an empty database on a server, and gives its URL. */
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
      programOf("initdb"),
      ["-D", ".", "-U", "goodput", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"],
      { ...USER, cwd: this.home },
    );
    process.once("exit", () => this.child?.kill("SIGQUIT"));
  }

  get url(): string {
    return `postgres://goodput@127.0.0.1:${this.port}/postgres`;
  }

  /** Starts it, or starts it again on the same port. */
  async start(): Promise<this> {
    this.port ||= await freePort();
    const settings = [
      "listen_addresses=127.0.0.1",
      `port=${this.port}`,
      "unix_socket_directories=",
      "max_connections=200",
      ...this.settings,
    ];
    const child = spawn(programOf("postgres"), ["-D", ".", ...settings.map((setting) => `--${setting}`)], {
      ...USER,
      cwd: this.home,
      stdio: "ignore",
    });
    for (this.child = child; !(await ask(this.url, "SELECT 1").catch(() => false)); await setTimeout(50))
      if (child.exitCode !== null) throw new Error(`postgres exited with ${child.exitCode}`);
    return this;
  }

  /** With no checkpoint, so that it must recover from its log. */
  async crash(): Promise<void> {
    if (this.child?.exitCode === null) await Promise.all([once(this.child, "exit"), this.child.kill("SIGQUIT")]);
  }

  async stop(): Promise<void> {
    await this.crash();
    rmSync(this.home, { recursive: true, force: true });
  }
}

/** Gives a database its shards, as the manual says to. */
export async function addShards(coordinator: string, shards: string[]): Promise<void> {
  const servers = shards.map((url, at) => {
    const { hostname, port, pathname, username } = new URL(url);
    return `CREATE SERVER goodput_shard_${at + 1} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '${hostname}', port '${port}', dbname '${pathname.slice(1)}');
      CREATE USER MAPPING FOR CURRENT_USER SERVER goodput_shard_${at + 1} OPTIONS (user '${username}');`;
  });
  await ask(coordinator, `CREATE EXTENSION postgres_fdw; CREATE EXTENSION dblink; ${servers.join("")}`);
}
