// Makes traffic in which an attribute has a different value on every call, as webhook hosts, pod addresses and raw
// error texts do.
import type { OtlpSpan } from "../lib/spans/protobuf";
import { Random } from "../test/support/random";
import { toProtobuf } from "./encodings";
import { type BenchAttributes, type BenchSpan, toNanos, toOtlpAttributes } from "./traffic";
import { inRequests } from "./workloads";

export const KINDS = ["hosts", "services", "names", "tenants", "errors", "others"] as const;
export type VariedKind = (typeof KINDS)[number];

export interface VariedTraffic {
  /** What varies. `others` means environments, classes, policies, versions, breakers, bulkheads and span names. */
  kinds: readonly VariedKind[];
  calls: number;
  /** The calls are spread evenly between `from` and `to`, which are in epoch milliseconds. */
  from: number;
  to: number;
  /** If true, all the calls belong to one operation. Otherwise each call is a separate operation. */
  oneOperation?: boolean;
}

function* generateVariedSpans({ kinds, calls, from, to, oneOperation }: VariedTraffic): Iterable<BenchSpan> {
  const random = new Random(1);
  const makeSpan = (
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
    startTimeUnixNano: toNanos(start),
    endTimeUnixNano: toNanos(end),
    attributes: toOtlpAttributes(attributes),
    events: [],
    links: [],
    status: { code: "error.type" in attributes ? 2 : 0 },
  });
  const sharedRoot = oneOperation ? makeSpan("notify", [from, to], { "operation.id": "fan-out" }) : undefined;
  if (sharedRoot) yield { service: "notifier", span: sharedRoot };
  for (let n = 0; n < calls; n++) {
    const vary = (kind: VariedKind, ...keys: string[]): BenchAttributes =>
      Object.fromEntries(kinds.includes(kind) ? keys.map((key) => [key, `${key.split(".").at(-2)}-${n}`]) : []);
    const start = from + (n * (to - from - 20)) / calls;
    const service = kinds.includes("services") ? `service-${n}` : "notifier";
    // Spans of different environments never form one operation, so the environment cannot vary inside one.
    const sharedAttributes = vary("others", "service.version", ...(sharedRoot ? [] : ["deployment.environment.name"]));
    const operationAttributes = {
      "operation.id": `varied-${n}`,
      "operation.name": kinds.includes("names") ? `name-${n}` : "notify",
      "operation.tenant": kinds.includes("tenants") ? `tenant-${n}` : "acme",
      ...vary("others", "operation.class"),
      ...sharedAttributes,
    };
    const operation = sharedRoot ?? makeSpan("notify", [start, start + 10], operationAttributes);
    if (!sharedRoot) yield { service, span: operation };
    const callAttributes = {
      "http.request.method": "GET",
      "url.full": `http://hooks/${n}`,
      "peer.service": kinds.includes("hosts") ? `host-${n}` : "hooks",
      ...(kinds.includes("errors") ? vary("errors", "error.type") : { "http.response.status_code": 200 }),
      ...vary("others", "attempt.policy", "breaker.name", "bulkhead.name"),
      ...sharedAttributes,
    };
    const name = kinds.includes("others") ? `GET /${n}` : "GET";
    yield { service, span: makeSpan(name, [start + 1, start + 9], callAttributes, operation) };
  }
}

export const variedRequests = (varied: VariedTraffic): Buffer[] =>
  Array.from(inRequests(generateVariedSpans(varied)), toProtobuf);
