import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { PACKAGE_ROOT } from "../../lib/package-root";
import type { Health } from "../../lib/queries/core/health";

const BIN = join(PACKAGE_ROOT, "dist", "goodput.js");
export const FREE_PORTS = ["--port", "0", "--otlp-http-port", "0", "--otlp-grpc-port", "0"];

const ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("GOODPUT_")),
) as NodeJS.ProcessEnv;

export const scratchDirectory = (): string => mkdtempSync(join(tmpdir(), "goodput-test-"));

export async function run(
  args: string[],
  env = {},
  input?: Buffer,
): Promise<{ status: number; stdout: string; stderr: string }> {
  const child = spawn(process.execPath, [BIN, ...args], { env: { ...ENV, ...env } });
  child.stdin.end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, stdout, stderr };
}

/** The built program, running on free ports and a data directory of its own. */
export class Product {
  readonly scratch = scratchDirectory();
  readonly data = join(this.scratch, "data");
  dashboard = "";
  otlpHttp = "";
  otlpGrpc = "";
  log = "";
  child: ChildProcess | undefined;

  constructor(private readonly nodeFlags: string[] = []) {}

  /** Starts the program, or restarts it on the same data. */
  async start(config?: object, command = ["serve", "--data", this.data]): Promise<this> {
    await this.kill();
    const file = join(this.scratch, "config.json");
    writeFileSync(file, JSON.stringify(config ?? {}));
    const child = spawn(
      process.execPath,
      [
        ...this.nodeFlags,
        BIN,
        command[0] as string,
        ...FREE_PORTS,
        ...(config ? ["--config", file] : []),
        ...command.slice(1),
      ],
      { env: ENV },
    );
    this.child = child;
    this.log = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        this.log += chunk;
      });
    }
    while (!this.log.includes("  Data  ")) {
      if (child.exitCode !== null) throw new Error(`goodput exited: ${this.log}`);
      await setTimeout(10);
    }
    [this.dashboard, this.otlpHttp, this.otlpGrpc] = ["Dashboard", "OTLP/HTTP", "OTLP/gRPC"].map(
      (name) => new RegExp(`${name} +(\\S+)`).exec(this.log)?.[1]?.replace("0.0.0.0", "127.0.0.1") ?? "",
    ) as [string, string, string];
    return this;
  }

  /** Posts OTLP/JSON, or protobuf if it is given bytes. */
  send(request: object, headers: Record<string, string> = {}, path = "/v1/traces"): Promise<Response> {
    const bytes = request instanceof Uint8Array;
    return fetch(this.otlpHttp + path, {
      method: "POST",
      headers: { "content-type": bytes ? "application/x-protobuf" : "application/json", ...headers },
      body: bytes ? (request as BodyInit) : JSON.stringify(request),
    });
  }

  async get<T>(path: string): Promise<T> {
    const response = await fetch(this.dashboard + path);
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
    return response.json();
  }

  /** Waits until every acknowledged span has been counted. */
  async settled(pollMs = 20): Promise<Health> {
    for (;;) {
      const health = await this.get<Health>("/api/health");
      if (health.backlog === 0) return health;
      await setTimeout(pollMs);
    }
  }

  async kill(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    const { child } = this;
    if (child && child.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      await once(child, "exit");
    }
    return child?.exitCode ?? null;
  }

  async stop(): Promise<void> {
    await this.kill();
    rmSync(this.scratch, { recursive: true, force: true });
  }
}
