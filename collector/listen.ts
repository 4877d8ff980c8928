import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { Server as TlsServer } from "node:tls";
import { toErrorMessage, UserError } from "../lib/errors";

const DRAIN_MS = 3000;

export const formatAuthority = (host: string, port: number): string =>
  `${host.includes(":") ? `[${host}]` : host}:${port}`;

export function toListenError(error: unknown, host: string, port: number, flag: string): UserError {
  const cause = toErrorMessage(error).includes("EADDRINUSE") ? "it is in use" : toErrorMessage(error);
  return new UserError(`cannot listen on ${formatAuthority(host, port)}: ${cause}. Choose another port with ${flag}.`);
}

/**
 * Starts listening and returns the server's URL. `flag` is the command-line flag that sets this port, for the error
 * message.
 */
export async function listen(server: Server, host: string, port: number, flag: string): Promise<string> {
  await once(server.listen(port, host), "listening").catch((error) => {
    throw toListenError(error, host, port, flag);
  });
  return `${server instanceof TlsServer ? "https" : "http"}://${formatAuthority(host, (server.address() as AddressInfo).port)}`;
}

/** Lets `close` finish the requests in progress, and calls `force` if that takes too long. */
export function drain(close: (done: () => void) => void, force: () => void): Promise<void> {
  return new Promise((resolve) => {
    const timeout = setTimeout(() => {
      force();
      resolve();
    }, DRAIN_MS);
    close(() => {
      clearTimeout(timeout);
      resolve();
    });
  });
}

export function closeHttp(server: Server): Promise<void> {
  // Without this, a connection whose request finishes from now on would be kept alive.
  const idleCloser = setInterval(() => server.closeIdleConnections(), 20);
  return drain(
    (done) => server.close(done),
    () => server.closeAllConnections(),
  ).finally(() => clearInterval(idleCloser));
}
