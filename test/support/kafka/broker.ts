// A real Kafka broker on loopback: one node in KRaft mode, from the jars on Maven Central. It needs Java 17 and Maven.
import { execFile, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { PACKAGE_ROOT } from "../../../lib/package-root";
import { scratchDirectory } from "../product";
import { freePort, lacksProgram, type Server, waitUntilListening } from "../servers";

const run = promisify(execFile);

const POM = join(PACKAGE_ROOT, "test", "support", "kafka", "pom.xml");
const CACHE = join(PACKAGE_ROOT, "node_modules", ".cache", "kafka");
/** These JVMs live for seconds, so a quick start matters more than a high top speed. */
const QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx384m"];

export const lacksKafka = (): boolean => ["javac", "mvn"].some(lacksProgram);

export interface KafkaBroker extends Server {
  /** Kills the broker, and keeps its data. */
  kill(): Promise<void>;
  /** Starts the broker again on the same ports and data, after killing it if it runs. */
  restart(): Promise<void>;
}

export interface KafkaOptions {
  /** More listeners by name, each with its security protocol. Clients are told `advertisedPort`, if there is one. */
  listeners?: Record<string, { protocol: string; port: number; advertisedPort?: number }>;
  /** More keys of `server.properties`. */
  settings?: Record<string, string | number | boolean>;
}

/** Installs Kafka's jars unless they are there, and returns the arguments with which `java` finds them. */
export async function installKafka(): Promise<string[]> {
  const installed = join(CACHE, createHash("sha256").update(readFileSync(POM)).digest("hex").slice(0, 16));
  if (!existsSync(installed)) {
    mkdirSync(CACHE, { recursive: true });
    const partial = mkdtempSync(`${installed}-`);
    await run("mvn", ["--batch-mode", "--quiet", "--file", POM, `-Doutput=${partial}`, "compile"]);
    // Another process may have finished first.
    await rename(partial, installed).catch(() => rmSync(partial, { recursive: true }));
  }
  return [...QUICK_START, "-cp", join(installed, "dependency", "*")];
}

async function startProcess(args: string[], port: number): Promise<() => Promise<void>> {
  const child = spawn("java", args, { stdio: "ignore" });
  const closed = once(child, "close");
  const kill = (): void => void child.kill("SIGKILL");
  process.once("exit", kill);
  await waitUntilListening(port, child);
  return async () => {
    kill();
    process.off("exit", kill);
    await closed;
  };
}

/** The `url` is the host and port of a listener that asks for no password. */
export async function startKafkaBroker({ listeners, settings }: KafkaOptions = {}): Promise<KafkaBroker> {
  const java = await installKafka();
  const [home, port, controllerPort] = [scratchDirectory(), await freePort(), await freePort()];
  const all = Object.entries<NonNullable<KafkaOptions["listeners"]>[string]>({
    PLAINTEXT: { protocol: "PLAINTEXT", port },
    CONTROLLER: { protocol: "PLAINTEXT", port: controllerPort },
    ...listeners,
  });
  const properties = {
    "process.roles": "broker,controller",
    "node.id": 1,
    listeners: all.map(([name, own]) => `${name}://127.0.0.1:${own.port}`),
    "advertised.listeners": all.map(([name, own]) => `${name}://127.0.0.1:${own.advertisedPort ?? own.port}`),
    "listener.security.protocol.map": all.map(([name, { protocol }]) => `${name}:${protocol}`),
    "controller.listener.names": "CONTROLLER",
    "controller.quorum.voters": `1@127.0.0.1:${controllerPort}`,
    "log.dirs": join(home, "data"),
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    // A broker that was killed cannot register again until its session has expired.
    "broker.session.timeout.ms": 3000,
    "broker.heartbeat.interval.ms": 300,
    // The default buffer would take a third of the heap.
    "log.cleaner.dedupe.buffer.size": 2 ** 21,
    ...settings,
  };
  const config = join(home, "server.properties");
  writeFileSync(
    config,
    Object.entries(properties)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  );
  const clusterId = randomBytes(16).toString("base64url");
  await run("java", [...java, "kafka.tools.StorageTool", "format", `--cluster-id=${clusterId}`, "--config", config]);
  const start = (): ReturnType<typeof startProcess> => startProcess([...java, "kafka.Kafka", config], port);
  let kill = await start();
  return {
    url: `127.0.0.1:${port}`,
    kill: () => kill(),
    async restart() {
      await kill();
      kill = await start();
    },
    stop: () => kill().then(() => rmSync(home, { recursive: true, force: true })),
  };
}
