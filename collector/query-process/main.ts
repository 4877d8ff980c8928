// The entry point of the process that renders pages and answers the API. The process holds nothing that cannot be read
// again, so it is safe to kill.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import type next from "next";
import { PERSON_HEADER } from "../../lib/access/person";
import type { Config } from "../../lib/config/schema";
import { UserError } from "../../lib/errors";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { provideRuntime } from "../../lib/runtime";
import { refuse } from "../gate/exchange";
import { type OpenLedger, openLedger } from "../open-ledger";
import { type FromQueryProcess, type QuerySource, SECRET_HEADER, type ToQueryProcess } from "./messages";

// Ignore signals that are sent to the whole process group. The server handles them, and stops this process once the
// requests in progress are answered.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
process.on("disconnect", () => process.exit());
// Next logs every unhandled error. If the log's reader has gone, that write fails too, and Next would loop for ever.
for (const log of [process.stdout, process.stderr]) log.on("error", () => {});

const sendToServer = (message: FromQueryProcess): void => void process.send?.(message, () => {});

Object.assign(process.env, { NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" });
const app = (createRequire(import.meta.url)("next") as typeof next)({ dev: false, dir: PACKAGE_ROOT, quiet: true });
await app.prepare().catch(fail);
const handle = app.getRequestHandler();

const secret = randomBytes(24).toString("hex");
// The main server has already applied its own limits to each request, and has added some headers.
const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 65_536 }, (request, response) => {
  if (request.headers[SECRET_HEADER] !== secret) return refuse(response, 403, "use the dashboard's own port");
  handle(request, response).catch((error) => {
    if (!request.destroyed) console.error("goodput:", error);
    response.destroy();
  });
});
await once(server.listen(0, "127.0.0.1"), "listening").catch(fail);
const { port } = server.address() as AddressInfo;

let ledger: OpenLedger | undefined;
let serverBytes = 0;
const rebuildCallbacks: ((failure: string | undefined) => void)[] = [];

/** Exits the process. Next would only log an uncaught error and continue. */
function fail(error: unknown): never {
  console.error("goodput:", error instanceof UserError ? error.message : error);
  process.exit(1);
}

function rebuild(config?: Config): Promise<void> {
  return new Promise((resolve, reject) => {
    const id =
      rebuildCallbacks.push((failure) => (failure === undefined ? resolve() : reject(new UserError(failure)))) - 1;
    sendToServer({ type: "rebuild", id, config });
  });
}

/**
 * Renders the overview once and discards it, because the first page that a process renders takes three times as long as
 * the next.
 */
function warmUp(): void {
  const headers = { [SECRET_HEADER]: secret, [PERSON_HEADER]: "null" };
  get({ host: "127.0.0.1", port, headers }, (response) => response.resume()).on("error", () => {});
}

async function open({ location, config, addresses }: QuerySource): Promise<void> {
  const old = ledger;
  ledger = await openLedger(location, config);
  const { store, rules, importFile } = ledger;
  const residentBytes = (): number => serverBytes + process.memoryUsage.rss();
  provideRuntime({ store, rules, config, addresses, importFile, rebuild, residentBytes });
  await old?.close();
  sendToServer({ type: "opened" });
  if (!old && process.argv.includes("--warm-up")) warmUp();
}

async function handleMessage(message: ToQueryProcess): Promise<void> {
  switch (message.type) {
    case "open":
      return open(message.source);
    case "ping":
      serverBytes = message.residentBytes;
      return sendToServer({ type: "pong" });
    case "fault":
      return ledger?.store.faults.note(message.cause);
    case "rebuilt":
      return rebuildCallbacks[message.id]?.(message.failure);
    case "stop":
      await ledger?.close();
      process.exit();
  }
}

process.on("message", (message: ToQueryProcess) => handleMessage(message).catch(fail));
sendToServer({ type: "listening", port, secret });
