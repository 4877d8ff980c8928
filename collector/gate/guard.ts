// Checks the host and the origin of a request. Each check returns the reason for a refusal, or undefined.
import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";

/** A load balancer can check this path. The path needs no credentials, and reveals nothing. */
export const ALIVE = "/alive";

export const isLoopback = (host: string): boolean =>
  host === "localhost" || host === "::1" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));

const parseHostName = (host: string): string =>
  /^(\[[^\]]+\]|[^:]+)(?::\d+)?$/.exec(host.trim().toLowerCase())?.[1] ?? "";

const isLocalName = (name: string): boolean =>
  isLoopback(name) || name.endsWith(".localhost") || name === "host.docker.internal";

/** Returns the clients and the hosts for which proxies say that they forwarded the request. */
function listForwardedNames(headers: IncomingHttpHeaders): string[] {
  const listed = ["x-forwarded-for", "x-forwarded-host", "x-real-ip"].flatMap((name) => headers[name] ?? []);
  const standard = Array.from(headers.forwarded?.matchAll(/\b(?:for|host)="?([^";,]+)/gi) ?? [], ([, value]) => value);
  return [...listed, ...standard]
    .flatMap((values) => values?.split(",") ?? [])
    .map((value) => value.trim().replace(/^::ffff:/i, ""))
    .map((value) => (isLoopback(value) ? value : parseHostName(value)));
}

/**
 * This check is for a server without sign-in. A web page can point its own host name at 127.0.0.1, and then read this
 * server as its own origin. A proxy can open the server to everyone. So only this machine and the names in `allowed`
 * are served.
 */
export function findHostRefusal(headers: IncomingHttpHeaders, allowed: string[]): string | undefined {
  const name = parseHostName(headers.host ?? "");
  if (allowed.includes(name)) return undefined;
  if (!isLocalName(name))
    return "this Host is not served: use 127.0.0.1 or localhost, or list the name under allowedHosts in the configuration";
  const forwarded = listForwardedNames(headers);
  return forwarded.every(isLocalName) || forwarded.some((each) => allowed.includes(each))
    ? undefined
    : "this request came through a proxy, and Goodput has no sign-in: set publicUrl in the configuration";
}

/** Another site may link to the dashboard, but may make no other request. */
export function findOriginRefusal(headers: IncomingHttpHeaders, publicUrl: string | undefined): string | undefined {
  const { origin, host } = headers;
  const foreign =
    origin !== undefined &&
    origin !== publicUrl &&
    !(URL.canParse(origin) && new URL(origin).host === host?.toLowerCase());
  const fromAnotherSite = !["same-origin", "none", undefined].includes(headers["sec-fetch-site"] as string | undefined);
  const followsLink = headers["sec-fetch-mode"] === "navigate" && headers["sec-fetch-dest"] === "document";
  return foreign || (fromAnotherSite && !followsLink) ? "requests from another site's pages are refused" : undefined;
}
