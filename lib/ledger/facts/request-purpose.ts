// Recognises probes, scrapes and streams by their path, their user agent or their RPC method, and RPCs that only read.

/**
 * How surely a request's name says that it is a long-lived stream.
 * - `watch`: only such streams have this name.
 * - `events`: a plain list can have this name too.
 * - `stream`: an answer that is sent in pieces can have this name too.
 */
export type StreamName = "watch" | "events" | "stream";
export type RequestPurpose = "probe" | "scrape" | StreamName;

const AGENTS: [RequestPurpose, RegExp][] = [
  ["probe", /^(?:kube-probe|istio-probe|ELB-HealthChecker|GoogleHC|Envoy\/HC|Consul Health Check|Blackbox.Exporter)/],
  ["scrape", /^(?:Prometheus|vm_?(?:agent|promscrape)|GrafanaAgent|Alloy)\b/],
];

const PROBE_NAME = "health(?:z|y|[-_]?check)?|readyz?|livez?|readiness|liveness|startupz|(?:is[-_]?)?alive|ping|up";

// Only known prefixes may stand before a common word, because `/patients/7/health` and `/api/metrics` are real requests.
const PATHS: [RequestPurpose, RegExp][] = [
  [
    "probe",
    new RegExp(
      `^(?:/(?:api|v\\d+|q|-|internal|manage(?:ment)?))*/_{0,2}(?:${PROBE_NAME})(?:/(?:live(?:ness)?|read(?:y|iness)|start(?:ed|up)))?/?$`,
      "i",
    ),
  ],
  ["probe", /\/(?:healthz|readyz|livez|actuator\/health(?:\/[\w*]+)?)\/?$/],
  ["scrape", /^(?:\/(?:q|-|internal|manage(?:ment)?|stats))?\/_?(?:metrics|prometheus)\/?$|\/actuator\/prometheus$/],
  ["watch", /\/(?:sse|ws|websocket|events?[/_-]?stream)\/?$|^\/(?:sse|socket\.io)\//i],
  // At the start of a path, "ws" often stands for "web service".
  ["events", /\/(?:events|updates|subscribe|listen|watch)\/?$|^\/ws\//i],
  ["stream", /[/_-]stream\/?$/i],
];

/** A page that a person opens can have these names too. */
const PAGE = /^(?!.*health).*\/(?:live|ready|up|metrics|prometheus)\/?$/i;

/** Most requests have none of these words, and one search is quicker than a search for each pattern. */
const ANY_WORD = /health|read[yi]|live|ping|up|metrics|prometheus|stream|sse|ws|socket|watch|events|subscribe|listen/i;

/** `url` is a whole URL or only a path. The request must be a GET or a HEAD. */
export function classifyHttpRequest(url: string, userAgent: string): RequestPurpose | null {
  for (const [purpose, pattern] of AGENTS) if (pattern.test(userAgent)) return purpose;
  if (!ANY_WORD.test(url)) return null;
  const path = url.replace(/^\w+:\/\/[^/?]*|\?.*/gs, "");
  const purpose = PATHS.find(([, pattern]) => pattern.test(path))?.[0] ?? null;
  const isRoutine = purpose === "probe" || purpose === "scrape";
  return isRoutine && userAgent.startsWith("Mozilla/") && PAGE.test(path) ? null : purpose;
}

const readRpcMethod = (spanName: string): string => spanName.replace(/^.*[/.]/s, "");

export function classifyRpc(spanName: string): StreamName | null {
  const method = readRpcMethod(spanName);
  if (/^Watch(?![a-z])|^EventStream$|^StreamEvents$|^SyncFlags$/.test(method)) return "watch";
  return /^(?:Subscribe|Listen)(?![a-z])/.test(method) ? "events" : method.includes("Stream") ? "stream" : null;
}

/** By a convention that gRPC and AWS share, a method with one of these verbs changes nothing. */
export const isReadRpc = (spanName: string): boolean =>
  /^(?:Batch)?(?:Get|List|Describe|Search|Find|Lookup|Head|Scan)(?![a-z]|Or[A-Z]|And[A-Z])/.test(
    readRpcMethod(spanName),
  );
