import { existsSync, readdirSync, statfsSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { readAnnouncement } from "../collector/announcement";
import { openExporter } from "../collector/forwarder/open-exporter";
import { resolveSecurity } from "../collector/gate/security";
import { closeHttp, listen } from "../collector/listen";
import type { ServeOptions } from "../collector/serve";
import { type BrokerSource, connect } from "../lib/brokers";
import { describeFailure } from "../lib/brokers/failure";
import type { Destination } from "../lib/config/forward";
import { loadConfig } from "../lib/config/load";
import { toErrorMessage } from "../lib/errors";
import { formatBytes, plural } from "../lib/format";
import { describeProblems } from "../lib/forwarding/words";
import { refuseNewer } from "../lib/store/sql/migrations";
import { DataDirectory, DirectoryInUseError } from "../lib/store/sqlite/directory";
import { examineFile } from "../lib/store/sqlite/snapshot";
import { toPrintable } from "../lib/text/terminal";
import { openToRead } from "./destination";

const MIN_FREE_BYTES = 500e6;
const ANSWER_TIMEOUT_MS = 15_000;
const PORTS = {
  dashboard: ["--port", "port"],
  otlpHttp: ["--otlp-http-port", "otlpHttpPort"],
  otlpGrpc: ["--otlp-grpc-port", "otlpGrpcPort"],
} as const;

const fail = (why: string): never => {
  throw new Error(why);
};

/** Runs a check and prints its result. A check returns what it found, or throws an error that says what is wrong. */
async function report(what: string, check: () => Promise<string> | string): Promise<void> {
  const [status, detail] = await Promise.resolve()
    .then(check)
    .then(
      (found) => ["ok    ", found],
      (error) => ["FAILED", toErrorMessage(error)],
    );
  if (status === "FAILED") process.exitCode = 1;
  console.log(`${status}  ${`${what}: ${detail}`.split("\n").map(toPrintable).join("\n        ")}`);
}

async function isServed(data: string): Promise<boolean> {
  try {
    if (readAnnouncement(data)) await new DataDirectory(data).release();
    return false;
  } catch (error) {
    return error instanceof DirectoryInUseError;
  }
}

function checkDisk(data: string): string {
  const findExisting = (path: string): string => (existsSync(path) ? path : findExisting(dirname(path)));
  const { bavail, bsize } = statfsSync(findExisting(data));
  const free = `${formatBytes(bavail * bsize)} free for ${data}`;
  return bavail * bsize < MIN_FREE_BYTES ? fail(`only ${free}`) : free;
}

function checkFile(file: string): string {
  const { format, damage } = examineFile(file);
  refuseNewer(format, "it");
  return damage ? fail(`it is damaged (${damage}). Restore a backup.`) : `sound, format ${format}`;
}

async function checkSource(source: BrokerSource): Promise<string> {
  const inspected = connect(source).then((broker) => broker.inspect().finally(() => broker.close()));
  const { depth, harm } = await Promise.race([
    inspected,
    setTimeout(ANSWER_TIMEOUT_MS).then(() => fail("it does not answer")),
  ]).catch((error) => fail(describeFailure(source, error)));
  return `${plural(depth, "message")}${harm ? `, which are not read: ${harm}` : ""}`;
}

/** Sends an empty request for each signal, which stores nothing at the destination. */
async function probeDestination(destination: Destination): Promise<string> {
  const exporter = openExporter(destination, "doctor");
  for (const signal of destination.signals) {
    const result = await exporter.send({
      signal,
      body: Buffer.alloc(0),
      encoding: "protobuf",
      timeoutMs: ANSWER_TIMEOUT_MS,
    });
    // Some backends refuse an empty request. They have then accepted the address and the credentials.
    if (result.kind !== "misconfigured" && result.kind !== "unavailable") continue;
    exporter.close();
    fail(`${signal} cannot be sent: ${result.cause}`);
  }
  exporter.close();
  return `${new URL(destination.url).origin} answers for ${destination.signals.join(", ")}`;
}

async function checkForwarding(flags: ServeOptions): Promise<string> {
  const { ask, close } = await openToRead(flags);
  const { destinations } = await ask("forwarding", {}).finally(close);
  const problems = destinations.flatMap((each) =>
    describeProblems(each, Date.now()).map((text) => `${each.name}: ${text}`),
  );
  return problems.length > 0 ? fail(problems.join("\n")) : "no destination is behind or has lost spans";
}

/** This command changes nothing, so it may run beside a server. */
export async function doctorCommand(flags: ServeOptions): Promise<void> {
  const data = resolve(flags.data);
  let config = loadConfig();
  await report("Configuration", () => {
    config = loadConfig(flags.config);
    const { required, tls } = resolveSecurity(flags, config);
    const access = !required
      ? "open, on loopback"
      : tls || config.publicUrl?.startsWith("https")
        ? "sign-in, over TLS"
        : "sign-in, with no TLS";
    return `${flags.config ?? "the defaults"}; ${access}; ${plural(config.alerts.channels.length, "alert channel")}`;
  });
  const served = !flags.database && (await isServed(data)) ? readAnnouncement(data) : undefined;
  for (const [name, [flag, key]] of Object.entries(PORTS)) {
    await report(flag, async () => {
      if (served) return `Goodput is running at ${served[name as keyof typeof PORTS]}`;
      const server = createServer();
      await listen(server, flags.host, flags[key], flag);
      await closeHttp(server);
      return `${flags[key]} is free`;
    });
  }
  const { database } = flags;
  if (database)
    await report("Database", async () =>
      new (await import("../lib/store/postgres/cluster")).Cluster(database, undefined).examine(),
    );
  else {
    await report("Disk", () => checkDisk(data));
    for (const name of existsSync(data) ? readdirSync(data).filter((each) => each.endsWith(".db")) : [])
      await report(name, () => checkFile(join(data, name)));
  }
  for (const source of config.deadLetters.sources)
    await report(`${source.type} ${source.name}`, () => checkSource(source));
  for (const destination of config.forward)
    await report(`Destination ${destination.name}`, () => probeDestination(destination));
  // A stopped data directory is not opened, because opening it would count its spans.
  if (config.forward.length > 0 && (served || database)) await report("Forwarding", () => checkForwarding(flags));
}
