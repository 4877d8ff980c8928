import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";

/** For a load balancer. It needs no credential, and tells nothing. */
export const ALIVE = "/alive";

export const isLoopback = (host: string): boolean =>
  host === "localhost" || host === "::1" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));

/**
 * A web page can point a name of its own at 127.0.0.1 and so read this server as its own origin.
 * Only names that no page can claim are served.
 */
export function refusedHost({ host = "" }: IncomingHttpHeaders, allowed: string[]): string | undefined {
  const name = /^(\[[^\]]+\]|[^:]+)(?::\d+)?$/.exec(host.toLowerCase())?.[1] ?? "";
  if (isLoopback(name) || name.endsWith(".localhost") || name === "host.docker.internal" || allowed.includes(name))
    return undefined;
  return "this Host is not served: use 127.0.0.1 or localhost, or list the name under allowedHosts in the configuration";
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
