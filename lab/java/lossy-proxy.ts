// A network that loses answers. A servlet cannot close its own connection, so this untraced proxy does it.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Server } from "../../test/support/servers";

/** Forwards each POST, waits for the answer, and then closes the connection instead if `loses` says so. */
export async function startLossyProxy(target: string, loses: (id: number, tried: number) => boolean): Promise<Server> {
  const tries = new Map<number, number>();
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const { id } = JSON.parse(body) as { id: number };
    const tried = (tries.get(id) ?? 0) + 1;
    tries.set(id, tried);
    const json = { "content-type": "application/json" };
    const headers = { ...json, traceparent: String(request.headers.traceparent) };
    const answer = await fetch(target + request.url, { method: "POST", headers, body });
    const answerBody = await answer.text();
    if (loses(id, tried)) response.destroy();
    else response.writeHead(answer.status, json).end(answerBody);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}
