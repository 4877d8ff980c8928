// Recognises probes, scrapes and streams by their path, their user agent or their RPC method.

/** A request with a name such as `/events` is only a `possibleStream`, because a plain list can have that name too. */
export type RequestPurpose = "probe" | "scrape" | "stream" | "possibleStream";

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
  ["stream", /[/_-](?:stream|sse|ws|websocket|watch)\/?$|^\/(?:sse|ws|socket\.io)\//i],
  ["possibleStream", /\/(?:events|updates|subscribe|listen|feed)\/?$/i],
];

/** Most requests have none of these words, and one search is quicker than a search for each pattern. */
const ANY_WORD =
  /health|read[yi]|live|ping|up|metrics|prometheus|stream|sse|ws|socket|watch|events|subscribe|listen|feed/i;

/** `url` is a whole URL or only a path. The request must be a GET or a HEAD. */
export function classifyHttpRequest(url: string, userAgent: string): RequestPurpose | null {
  for (const [purpose, pattern] of AGENTS) if (pattern.test(userAgent)) return purpose;
  if (!ANY_WORD.test(url)) return null;
  const path = url.replace(/^\w+:\/\/[^/]*|\?.*/gs, "");
  const purpose = PATHS.find(([, pattern]) => pattern.test(path))?.[0] ?? null;
  // A page that a person opens can be called /metrics too.
  return purpose === "scrape" && userAgent.startsWith("Mozilla/") ? null : purpose;
}

export function classifyRpc(spanName: string): RequestPurpose | null {
  const method = spanName.replace(/.*[/.]/s, "");
  if (/Stream|Watch(?!list)/.test(method)) return "stream";
  return /^(?:Subscribe|Listen|Sync)|(?:Events|Updates)$/.test(method) ? "possibleStream" : null;
}
