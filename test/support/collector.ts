// Builds and runs a real OpenTelemetry Collector, for the lab and the benchmarks. It needs Go.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { scratchDirectory } from "./product";
import { freePort, waitUntilListening } from "./servers";

const PROGRAM = join(PACKAGE_ROOT, "lab", "build", "collector", "collector");

export interface CollectorConfig {
  receivers: { otlp: { protocols: Record<string, object> } };
  processors?: Record<string, object>;
  exporters: Record<string, object>;
  service: { pipelines: Record<string, object> };
}

export interface Collector {
  /** The address of each of the receiver's protocols. */
  urls: Record<string, string>;
  child: ChildProcess;
  /** Lets the Collector send what it holds, and stop. */
  stop(): Promise<void>;
}

export function buildCollector(): void {
  const cwd = join(PACKAGE_ROOT, "lab", "collector", "app");
  execFileSync("go", ["build", "-trimpath", "-o", PROGRAM, "."], { cwd, stdio: "inherit" });
}

/** Runs the configuration with its receiver on free loopback ports, and without the Collector's own metrics. */
export async function startCollector(config: CollectorConfig): Promise<Collector> {
  const ports: [string, number][] = [];
  for (const protocol of Object.keys(config.receivers.otlp.protocols)) ports.push([protocol, await freePort()]);
  const protocols = Object.fromEntries(ports.map(([protocol, port]) => [protocol, { endpoint: `127.0.0.1:${port}` }]));
  const service = { ...config.service, telemetry: { metrics: { level: "none" }, logs: { level: "error" } } };
  const scratch = scratchDirectory();
  const file = join(scratch, "config.json");
  writeFileSync(file, JSON.stringify({ ...config, receivers: { otlp: { protocols } }, service }));
  const child = spawn(PROGRAM, ["--config", file], { env: {} as NodeJS.ProcessEnv, stdio: ["ignore", 2, 2] });
  const exited = once(child, "exit");
  process.once("exit", () => child.kill("SIGKILL"));
  for (const [, port] of ports) await waitUntilListening(port, child);
  return {
    urls: Object.fromEntries(ports.map(([protocol, port]) => [protocol, `http://127.0.0.1:${port}`])),
    child,
    async stop() {
      child.kill();
      await exited;
      rmSync(scratch, { recursive: true });
    },
  };
}
