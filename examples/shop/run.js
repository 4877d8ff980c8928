// Starts the server and the client, each in its own process, and waits until both have sent their spans.
import { fork } from "node:child_process";
import { once } from "node:events";

const start = (file, service, args) =>
  fork(new URL(file, import.meta.url), args, { env: { ...process.env, OTEL_SERVICE_NAME: service } });

const server = start("server.js", "payments", []);
const [port] = await once(server, "message");
const [status] = await once(start("client.js", "shop", [port, process.argv[2] ?? Date.now().toString(36)]), "exit");
server.disconnect();
await once(server, "exit");
if (status === 0) console.log("10 orders took 17 attempts: 8 were useful, 1 failed and 1 is uncertain.");
else console.error("The spans could not be sent. Is Goodput running?");
process.exitCode = status;
