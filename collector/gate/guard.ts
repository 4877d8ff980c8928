import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";

/** For a load balancer. It needs no credential, and tells nothing. */
export const ALIVE = "/alive";

export const isLoopback = (host: string): boolean =>
  host === "localhost" || host === "::1" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));

const nameIn = (host: string): string => /^(\[[^\]]+\]|[^:]+)(?::\d+)?$/.exec(host.trim().toLowerCase())?.[1] ?? "";

const isLocalName = (name: string): boolean =>
  isLoopback(name) || name.endsWith(".localhost") || name === "host.docker.internal";

/** The clients and the hosts that proxies say they passed this request on for. */
function forwardedIn(headers: IncomingHttpHeaders): string[] {
  const listed = ["x-forwarded-for", "x-forwarded-host", "x-real-ip"].flatMap((name) => headers[name] ?? []);
  const standard = Array.from(headers.forwarded?.matchAll(/\b(?:for|host)="?([^";,]+)/gi) ?? [], ([, value]) => value);
  return [...listed, ...standard]
    .flatMap((values) => values?.split(",") ?? [])
    .map((value) => value.trim().replace(/^::ffff:/i, ""))
    .map((value) => (isLoopback(value) ? value : nameIn(value)));
}

/**
 * For a server with no sign-in. A web page can point a name of its own at 127.0.0.1 and so read this server as its own
 * origin, and a proxy can open it to everyone. Only this machine, and the names that the operator listed, are served.
 */
export function refusedHost(headers: IncomingHttpHeaders, allowed: string[]): string | undefined {
  const name = nameIn(headers.host ?? "");
  if (allowed.includes(name)) return undefined;
  if (!isLocalName(name))
    return "this Host is not served: use 127.0.0.1 or localhost, or list the name under allowedHosts in the configuration";
  const forwarded = forwardedIn(headers);
  return forwarded.every(isLocalName) || forwarded.some((each) => allowed.includes(each))
    ? undefined
    : "this request came through a proxy, and Goodput has no sign-in: set publicUrl in the configuration";
}

/** Another site may link to the dashboard, and do nothing else with it. */
export function refusedOrigin(headers: IncomingHttpHeaders, publicUrl: string | undefined): string | undefined {
  const { origin, host } = headers;
  const foreign =
    origin !== undefined &&
    origin !== publicUrl &&
    !(URL.canParse(origin) && new URL(origin).host === host?.toLowerCase());
  const fromAnotherSite = !["same-origin", "none", undefined].includes(headers["sec-fetch-site"] as string | undefined);
  const followsLink = headers["sec-fetch-mode"] === "navigate" && headers["sec-fetch-dest"] === "document";
  return foreign || (fromAnotherSite && !followsLink) ? "requests from another site's pages are refused" : undefined;
}
