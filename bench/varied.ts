// Traffic in which something has another value on every call, as webhook hosts, pod addresses and raw error texts do.
import type { OtlpSpan } from "../lib/spans/protobuf";
import { Random } from "../test/support/random";
import { toProtobuf } from "./encodings";
import { type BenchAttributes, type BenchSpan, nanos, toOtlpAttributes } from "./traffic";
import { inRequests } from "./workloads";

export const KINDS = ["hosts", "services", "names", "tenants", "errors", "others"] as const;
export type VariedKind = (typeof KINDS)[number];

export interface Varied {
  /** `others` are environments, classes, policies, versions, breakers, bulkheads and the names of spans. */
  kinds: readonly VariedKind[];
  calls: number;
  /** The calls are spread evenly between these epoch milliseconds. */
  from: number;
  to: number;
  /** Otherwise each call is an operation of its own. */
  oneOperation?: boolean;
}

function* variedSpans({ kinds, calls, from, to, oneOperation }: Varied): Iterable<BenchSpan> {
  const random = new Random(1);
  const spanOf = (
    name: string,
    [start, end]: [number, number],
    attributes: BenchAttributes,
    parent?: OtlpSpan,
  ): OtlpSpan => ({
    traceId: parent?.traceId ?? random.bytes(16),
    spanId: random.bytes(8),
    parentSpanId: parent?.spanId,
    name,
    kind: parent ? 3 : 1,
    startTimeUnixNano: nanos(start),
    endTimeUnixNano: nanos(end),
    attributes: toOtlpAttributes(attributes),
    events: [],
    links: [],
    status: { code: "error.type" in attributes ? 2 : 0 },
  });
  const whole = oneOperation ? spanOf("notify", [from, to], { "operation.id": "fan-out" }) : undefined;
  if (whole) yield { service: "notifier", span: whole };
  for (let n = 0; n < calls; n++) {
    const varying = (kind: VariedKind, ...keys: string[]): BenchAttributes =>
      Object.fromEntries(kinds.includes(kind) ? keys.map((key) => [key, `${key.split(".").at(-2)}-${n}`]) : []);
    const start = from + (n * (to - from - 20)) / calls;
    const service = kinds.includes("services") ? `service-${n}` : "notifier";
    // Spans of different environments are never one operation.
    const ofBoth = varying("others", "service.version", ...(whole ? [] : ["deployment.environment.name"]));
    const ofOperation = {
      "operation.id": `varied-${n}`,
      "operation.name": kinds.includes("names") ? `name-${n}` : "notify",
      "operation.tenant": kinds.includes("tenants") ? `tenant-${n}` : "acme",
      ...varying("others", "operation.class"),
      ...ofBoth,
    };
    const operation = whole ?? spanOf("notify", [start, start + 10], ofOperation);
    if (!whole) yield { service, span: operation };
    const ofCall = {
      "http.request.method": "GET",
      "url.full": `http://hooks/${n}`,
      "peer.service": kinds.includes("hosts") ? `host-${n}` : "hooks",
      ...(kinds.includes("errors") ? varying("errors", "error.type") : { "http.response.status_code": 200 }),
      ...varying("others", "attempt.policy", "breaker.name", "bulkhead.name"),
      ...ofBoth,
    };
    const name = kinds.includes("others") ? `GET /${n}` : "GET";
    yield { service, span: spanOf(name, [start + 1, start + 9], ofCall, operation) };
  }
}

export const variedRequests = (varied: Varied): Buffer[] => Array.from(inRequests(variedSpans(varied)), toProtobuf);
