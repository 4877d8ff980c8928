// Starts the lab's programs: the build tools, and the services.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { waitUntilListening } from "../../test/support/servers";

/** Runs a build tool to its end, with the caller's environment. Its output goes to standard error. */
export async function runTool(command: string[], cwd: string, env: Record<string, string> = {}): Promise<void> {
  const [program, ...args] = command as [string, ...string[]];
  const [status] = await once(
    spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", 2, 2] }),
    "close",
  );
  if (status !== 0) throw new Error(`${command.join(" ")} exited with ${status}`);
}

export interface ServiceOptions {
  /** The value of `OTEL_SERVICE_NAME`. */
  name: string;
  command: string[];
  cwd?: string;
  env?: Record<string, string>;
  /** The service is ready when it listens on this port. With no port, it is ready when it prints a line `ready`. */
  port?: number;
}

export interface Service {
  /** Asks the service to stop, so that it exports its last spans. */
  stop(): Promise<void>;
  /** Kills the service, so that its unfinished and unexported spans are lost. */
  kill(): Promise<void>;
}

const STOP_WITHIN_MS = 20_000;
const LOG_LINES_KEPT = 40;

/** A service gets only this environment, so it finds no credentials and asks no cloud who it is. */
const buildEnvironment = (name: string, endpoint: string): Record<string, string | undefined> => ({
  PATH: process.env.PATH,
  JAVA_HOME: process.env.JAVA_HOME,
  OTEL_SERVICE_NAME: name,
  OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
  OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
  OTEL_METRICS_EXPORTER: "none",
  OTEL_LOGS_EXPORTER: "none",
  OTEL_BSP_SCHEDULE_DELAY: "200",
  OTEL_NODE_RESOURCE_DETECTORS: "env",
  AWS_EC2_METADATA_DISABLED: "true",
  PYTHONUNBUFFERED: "1",
  PYTHONDONTWRITEBYTECODE: "1",
});

/** Set `LAB_LOG=1` to see what the services print. */
export async function startService(
  { name, command, cwd, env, port }: ServiceOptions,
  endpoint: string,
  readLine: (line: string) => void,
): Promise<Service> {
  const [program, ...args] = command as [string, ...string[]];
  const environment = { ...buildEnvironment(name, endpoint), ...env } as NodeJS.ProcessEnv;
  // The service has a process group of its own, so that its workers end with it.
  const child = spawn(program, args, { cwd, env: environment, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  const killGroup = (): void =>
    void (child.exitCode === null && child.signalCode === null && process.kill(-(child.pid as number), "SIGKILL"));
  process.once("exit", killGroup);

  const log: string[] = [];
  const saidReady = new Promise<void>((resolve) => {
    for (const input of [child.stdout, child.stderr])
      createInterface({ input }).on("line", (line) => {
        if (process.env.LAB_LOG) console.error(`${name}: ${line}`);
        if (log.push(line) > LOG_LINES_KEPT) log.shift();
        if (line === "ready") resolve();
        readLine(line);
      });
  });
  const ready = (port ? waitUntilListening(port, child) : saidReady).then(
    () => true,
    () => false,
  );
  if (!(await Promise.race([ready, closed.then(() => false)])))
    throw new Error(`${name} did not start:\n${log.join("\n")}`);

  async function kill(): Promise<void> {
    killGroup();
    process.off("exit", killGroup);
    await closed;
  }
  return {
    kill,
    async stop() {
      child.kill("SIGTERM");
      await Promise.race([closed, setTimeout(STOP_WITHIN_MS, undefined, { ref: false })]);
      await kill();
    },
  };
}

/** The services are stopped by handlers of the "exit" event, which a signal alone would skip. */
export function exitOnSignals(): void {
  // Each process that the lab starts has one such handler.
  process.setMaxListeners(0);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
}
