// The workers' PostgreSQL, behind a proxy that stands in for a network that loses the answer to a COMMIT.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { ask, Postgres } from "../../test/support/postgres";
import type { Server } from "../../test/support/servers";

/** PostgreSQL's ReadyForQuery message, when no transaction is open. */
const IDLE = Buffer.from("Z\0\0\0\x05I", "latin1");

function forward(client: Socket, port: number): void {
  const server = connect({ port, host: "127.0.0.1", noDelay: true });
  let closing = false;
  client.pipe(server);
  server.on("data", (chunk) => {
    closing ||= chunk.includes("close this connection");
    if (!closing) client.write(chunk);
    else if (chunk.includes(IDLE)) client.destroy();
  });
  client.on("error", () => {}).on("close", () => server.destroy());
  server.on("error", () => {}).on("close", () => client.destroy());
}

export async function startDatabase(): Promise<Server> {
  const postgres = await new Postgres(["fsync=off"]).start();
  await ask(postgres.url, readFileSync(join(PACKAGE_ROOT, "lab", "dead-letters", "schema.sql"), "utf8"));
  const proxy = createServer({ noDelay: true }, (client) => forward(client, postgres.port));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    url: Object.assign(new URL(postgres.url), { port: (proxy.address() as AddressInfo).port }).href,
    async stop() {
      proxy.close();
      await postgres.stop();
    },
  };
}

/** Returns the ids of the deliveries whose bookings were committed. */
export const readBookings = async (url: string): Promise<string[]> =>
  (await ask(url, "SELECT delivery FROM bookings")).flat() as string[];
