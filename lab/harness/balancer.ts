import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import type { Server } from "../../test/support/servers";

/** An untraced load balancer, so that users and probes keep one address across a deploy. */
export async function startBalancer(findTarget: () => string): Promise<Server> {
  const server = createServer((user) => {
    // A broken connection closes both sockets, and the user's side counts it.
    pipeline(user, connect(Number(new URL(findTarget()).port), "127.0.0.1"), user, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: async () => void server.close(),
  };
}
