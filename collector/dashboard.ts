import { randomBytes } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { encodePersonHeader, NONCE_HEADER, PERSON_HEADER } from "../lib/access/person";
import type { Config } from "../lib/config/schema";
import { isUnavailable } from "../lib/errors";
import { Exchange, refuse } from "./gate/exchange";
import { Gate, type GateContext } from "./gate/gate";
import { ALIVE, findHostRefusal, findOriginRefusal } from "./gate/guard";
import { type Security, urlScheme } from "./gate/security";
import { renderUnansweredPage } from "./gate/unanswered-page";
import type { QueryProcess } from "./query-process/query-process";

const SECURITY_HEADERS = new Map([
  ["x-frame-options", "DENY"],
  ["x-content-type-options", "nosniff"],
  ["referrer-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["cross-origin-opener-policy", "same-origin"],
]);

/**
 * Charts and bars are placed with style attributes, so the policy allows those. They cannot load anything from another
 * site.
 */
const buildSecurityPolicy = (nonce: string): string =>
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

function parseRequestUrl(
  { url = "", headers }: IncomingMessage,
  origin: string | undefined,
  scheme: string,
): URL | undefined {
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
  if (request.headers.accept?.includes("text/html")) exchange.html(503, renderUnansweredPage(nonce, cause));
  else refuse(response, 503, `${cause}. Spans are still being received. Try again, with a shorter window or a filter`);
}

/** Passes each request to the query process, after the checks that keep out strangers and the pages of other sites. */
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
    response.setHeaders(SECURITY_HEADERS).setHeader("content-security-policy", buildSecurityPolicy(nonce));
    if (request.url === ALIVE) return void response.end("alive\n");
    const forbidden =
      (gate ? undefined : findHostRefusal(headers, allowedHosts)) ?? findOriginRefusal(headers, publicUrl);
    if (forbidden) return refuse(response, 403, forbidden);
    const url = parseRequestUrl(request, publicUrl, urlScheme(security));
    if (!url) return refuse(response, 400, "the path is not valid percent-encoding: write % as %25");
    const exchange = new Exchange(request, response, url, nonce);
    const person = await gate?.admit(exchange);
    if (gate && !person) return;
    // Next gets exactly the path that the gate checked. Next reads the nonce from the security policy.
    request.url = url.pathname + url.search;
    Object.assign(headers, {
      [PERSON_HEADER]: person ? encodePersonHeader(person) : "null",
      [NONCE_HEADER]: nonce,
      "content-security-policy": buildSecurityPolicy(nonce),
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
