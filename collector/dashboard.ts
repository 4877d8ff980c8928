import { createServer, type Server } from "node:http";
import { createRequire } from "node:module";
import type next from "next";
import type { Config } from "../lib/config/schema";
import { PACKAGE_ROOT } from "../lib/package-root";
import { refusedHost, refusedOrigin } from "./guard";

const HEADERS = new Map([
  ["x-frame-options", "DENY"],
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["cross-origin-opener-policy", "same-origin"],
]);

function isDecodable(url: string): boolean {
  try {
    decodeURIComponent(url.split("?")[0] as string);
    return true;
  } catch {
    return false;
  }
}

/** The built Next application, behind the checks that keep other sites' pages out. */
export async function createDashboard(config: Config): Promise<Server> {
  Object.assign(process.env, { NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" });
  const app = (createRequire(import.meta.url)("next") as typeof next)({ dev: false, dir: PACKAGE_ROOT, quiet: true });
  await app.prepare();
  const handle = app.getRequestHandler();

  // An upload of several gigabytes takes longer than Node allows a request by default.
  return createServer({ requestTimeout: 0 }, (request, response) => {
    response.setHeaders(HEADERS);
    const refuse = (status: number, error: string): unknown =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
    const forbidden = refusedHost(request.headers, config.allowedHosts) ?? refusedOrigin(request.headers);
    if (forbidden) refuse(403, forbidden);
    else if (!isDecodable(request.url ?? "")) refuse(400, "the path is not valid percent-encoding: write % as %25");
    else void handle(request, response);
  });
}
