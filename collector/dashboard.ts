import { randomBytes } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { NONCE_HEADER, PERSON_HEADER, personText } from "../lib/access/person";
import type { Config } from "../lib/config/schema";
import { isUnavailable } from "../lib/errors";
import { Exchange, refuse } from "./gate/exchange";
import { Gate, type GateContext } from "./gate/gate";
import { ALIVE, refusedHost, refusedOrigin } from "./gate/guard";
import { type Security, urlScheme } from "./gate/security";
import { unansweredPage } from "./gate/unanswered-page";
import type { QueryProcess } from "./query-process/query-process";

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

function refuseUnanswered(exchange: Exchange, cause: string): void {
  const { request, response, nonce } = exchange;
  if (request.headers.accept?.includes("text/html")) exchange.html(503, unansweredPage(nonce, cause));
  else refuse(response, 503, `${cause}. Spans are still being received. Try again, with a shorter window or a filter`);
}

/** The query process, behind the checks that keep other sites' pages and strangers out. */
export function createDashboardHandler(
  { allowedHosts, publicUrl }: Config,
  security: Security,
  queries: QueryProcess,
  current: () => GateContext,
): RequestListener {
  const gate = security.required ? new Gate(security.ownerToken, current) : undefined;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers } = request;
    const nonce = randomBytes(16).toString("base64");
    response.setHeaders(HEADERS).setHeader("content-security-policy", policyOf(nonce));
    if (request.url === ALIVE) return void response.end("alive\n");
    const forbidden = (gate ? undefined : refusedHost(headers, allowedHosts)) ?? refusedOrigin(headers, publicUrl);
    if (forbidden) return refuse(response, 403, forbidden);
    const url = urlOf(request, publicUrl, urlScheme(security));
    if (!url) return refuse(response, 400, "the path is not valid percent-encoding: write % as %25");
    const exchange = new Exchange(request, response, url, nonce);
    const person = await gate?.admit(exchange);
    if (gate && !person) return;
    // Next is given the very path that the gate judged, and reads the nonce from the policy.
    request.url = url.pathname + url.search;
    Object.assign(headers, {
      [PERSON_HEADER]: person ? personText(person) : "null",
      [NONCE_HEADER]: nonce,
      "content-security-policy": policyOf(nonce),
    });
    const unanswered = await queries.answer(request, response);
    if (unanswered) refuseUnanswered(exchange, unanswered);
  }

  return (request, response) =>
    answer(request, response).catch((error) => {
      if (isUnavailable(error)) return refuse(response, 503, `${error.message}: try again`);
      if (!request.destroyed) console.error("goodput:", error);
      response.destroy();
    });
}
