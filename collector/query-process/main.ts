// The process that renders pages and answers the API. It holds nothing that cannot be read again, so it may be killed.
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

// A signal to the whole process group is the server's to act on. It stops this process once its requests are answered.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
process.on("disconnect", () => process.exit());
// Next logs an unhandled error, so a log whose reader has gone would have it fail and log for ever.
for (const log of [process.stdout, process.stderr]) log.on("error", () => {});

const tell = (message: FromQueryProcess): void => void process.send?.(message, () => {});

Object.assign(process.env, { NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" });
const app = (createRequire(import.meta.url)("next") as typeof next)({ dev: false, dir: PACKAGE_ROOT, quiet: true });
await app.prepare().catch(fail);
const handle = app.getRequestHandler();

const secret = randomBytes(24).toString("hex");
// The server in front has applied its own limits to each request, and has added some headers.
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
const rebuilds: ((failure: string | undefined) => void)[] = [];

/** Next would log an uncaught error and carry on. */
function fail(error: unknown): never {
  console.error("goodput:", error instanceof UserError ? error.message : error);
  process.exit(1);
}

function rebuild(config?: Config): Promise<void> {
  return new Promise((resolve, reject) => {
    const id = rebuilds.push((failure) => (failure === undefined ? resolve() : reject(new UserError(failure)))) - 1;
    tell({ type: "rebuild", id, config });
  });
}

/** Renders the overview for nobody. The first page that a process renders takes three times as long as the next. */
function rehearse(): void {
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
  tell({ type: "opened" });
  if (!old && process.argv.includes("--rehearse")) rehearse();
}

async function obey(message: ToQueryProcess): Promise<void> {
  switch (message.type) {
    case "open":
      return open(message.source);
    case "ping":
      serverBytes = message.residentBytes;
      return tell({ type: "pong" });
    case "fault":
      return ledger?.store.faults.note(message.cause);
    case "rebuilt":
      return rebuilds[message.id]?.(message.failure);
    case "stop":
      await ledger?.close();
      process.exit();
  }
}

process.on("message", (message: ToQueryProcess) => obey(message).catch(fail));
tell({ type: "listening", port, secret });
