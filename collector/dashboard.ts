import { randomBytes } from "node:crypto";
import { IncomingMessage, type RequestListener, ServerResponse } from "node:http";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { PassThrough } from "node:stream";
import type next from "next";
import { NONCE_HEADER, PERSON_HEADER, personText } from "../lib/access/person";
import type { Config } from "../lib/config/schema";
import { isUnavailable } from "../lib/errors";
import { PACKAGE_ROOT } from "../lib/package-root";
import { Exchange, refuse } from "./gate/exchange";
import { Gate } from "./gate/gate";
import { ALIVE, refusedHost, refusedOrigin } from "./guard";
import { type Security, schemeOf } from "./security";

const HEADERS = new Map([
  ["x-frame-options", "DENY"],
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["cross-origin-opener-policy", "same-origin"],
]);

/** Style attributes are how charts and bars are placed. They can load nothing from elsewhere. */
const policyOf = (nonce: string): string =>
  [
    "default-src 'none'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'`,
    `style-src 'self' 'nonce-${nonce}'`,
    "style-src-attr 'unsafe-inline'",
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; ");

function urlOf({ url = "", headers }: IncomingMessage, origin: string | undefined, scheme: string): URL | undefined {
  try {
    const { pathname, search } = new URL(`http://here${url}`);
    decodeURIComponent(pathname);
    return url.startsWith("/")
      ? Object.assign(new URL(origin ?? `${scheme}://${headers.host}`), { pathname, search })
      : undefined;
  } catch {
    return undefined;
  }
}

export interface Dashboard {
  listener: RequestListener;
  /** Renders the overview for nobody. The first page that a process renders takes three times as long as the next. */
  rehearse(): Promise<void>;
}

/** The built Next application, behind the checks that keep other sites' pages and strangers out. */
export async function createDashboard({ allowedHosts, publicUrl }: Config, security: Security): Promise<Dashboard> {
  Object.assign(process.env, { NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" });
  const app = (createRequire(import.meta.url)("next") as typeof next)({ dev: false, dir: PACKAGE_ROOT, quiet: true });
  await app.prepare();
  const handle = app.getRequestHandler();
  const gate = security.required ? new Gate(security.ownerToken) : undefined;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers } = request;
    const nonce = randomBytes(16).toString("base64");
    response.setHeaders(HEADERS).setHeader("content-security-policy", policyOf(nonce));
    if (request.url === ALIVE) return void response.end("alive\n");
    const forbidden = (gate ? undefined : refusedHost(headers, allowedHosts)) ?? refusedOrigin(headers, publicUrl);
    if (forbidden) return refuse(response, 403, forbidden);
    const url = urlOf(request, publicUrl, schemeOf(security));
    if (!url) return refuse(response, 400, "the path is not valid percent-encoding: write % as %25");
    const person = await gate?.admit(new Exchange(request, response, url, nonce));
    if (gate && !person) return;
    // Next is given the very path that the gate judged, and reads the nonce from the policy.
    request.url = url.pathname + url.search;
    Object.assign(headers, {
      [PERSON_HEADER]: person ? personText(person) : "null",
      [NONCE_HEADER]: nonce,
      "content-security-policy": policyOf(nonce),
    });
    await handle(request, response);
  }

  function rehearse(): Promise<void> {
    // It must never ask the response to wait, as only a server would tell that when to go on.
    const nowhere = new PassThrough({ highWaterMark: Number.MAX_SAFE_INTEGER }).resume() as unknown as Socket;
    const request = Object.assign(new IncomingMessage(nowhere), {
      method: "GET",
      url: "/",
      headers: { host: "localhost", [PERSON_HEADER]: "null" },
    });
    request.push(null);
    const response = new ServerResponse(request);
    response.assignSocket(nowhere);
    return handle(request, response);
  }

  const listener: RequestListener = (request, response) =>
    answer(request, response).catch((error) => {
      if (isUnavailable(error)) return refuse(response, 503, `${error.message}: try again`);
      if (!request.destroyed) console.error("goodput:", error);
      response.destroy();
    });
  return { listener, rehearse };
}
