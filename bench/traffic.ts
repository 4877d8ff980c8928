// Makes the spans of one operation, and wraps spans in an OTLP request.
import { groupBy } from "../lib/collections";
import { type OtlpAttribute, type OtlpRequest, type OtlpSpan, toInt64 } from "../lib/spans/protobuf";
import type { Random } from "../test/support/random";

export interface BenchSpan {
  service: string;
  span: OtlpSpan;
}

/** One operation to make spans for. `start` is in epoch milliseconds. */
export interface BenchOrder {
  start: number;
  name: string;
  tenant: string;
  /** The operation id, or undefined for a trace that has no `operation.*` attributes. */
  id: string | undefined;
  /**
   * If true, the first call to payments is refused. The retry replaces the call to inventory, so there are still eight
   * spans.
   */
  retried: boolean;
}

export type BenchAttributes = Record<string, string | number>;

export const toOtlpAttributes = (attributes: BenchAttributes): OtlpAttribute[] =>
  Object.entries(attributes).map(([key, value]) => ({
    key,
    value: typeof value === "string" ? { stringValue: value } : { intValue: toInt64(BigInt(value)) },
  }));

export const toNanos = (ms: number): ReturnType<typeof toInt64> =>
  toInt64(BigInt(Math.floor(ms)) * 1_000_000n + BigInt(Math.floor((ms % 1) * 1e6)));

/**
 * Makes eight spans of ten attributes each: a request, the client and server sides of three calls, and a database
 * query. If `calls` is false, it makes only the request's span.
 */
export function makeTrace(random: Random, order: BenchOrder, calls = true): BenchSpan[] {
  const traceId = random.bytes(16);
  const spans: BenchSpan[] = [];
  const addSpan = (
    service: string,
    kind: number,
    name: string,
    parent: OtlpSpan | undefined,
    from: number,
    to: number,
    attributes: BenchAttributes,
  ): OtlpSpan => {
    const span: OtlpSpan = {
      traceId,
      spanId: random.bytes(8),
      parentSpanId: parent?.spanId,
      name,
      kind,
      startTimeUnixNano: toNanos(order.start + from),
      endTimeUnixNano: toNanos(order.start + to),
      attributes: toOtlpAttributes(attributes),
      events: [],
      links: [],
      status: { code: Number(attributes["http.response.status_code"]) >= 500 ? 2 : 0 },
    };
    spans.push({ service, span });
    return span;
  };
  const httpAttributes = (host: string, status: number): BenchAttributes => ({
    "http.request.method": "POST",
    "http.response.status_code": status,
    "server.address": host,
    "server.port": 8080,
    "url.scheme": "http",
  });
  const networkAttributes = (): BenchAttributes => ({
    "network.peer.address": `10.0.${random.below(4)}.${random.below(50)}`,
    "network.protocol.version": "1.1",
    "thread.id": random.below(64),
  });

  const length = 40 + random.next() * 60;
  const identity: BenchAttributes =
    order.id === undefined
      ? networkAttributes()
      : { "operation.id": order.id, "operation.name": order.name, "operation.tenant": order.tenant };
  const root = addSpan("shop", 2, `POST /${order.name}`, undefined, 0, length, {
    ...httpAttributes("shop", 200),
    "http.route": `/${order.name}`,
    "url.path": `/${order.name}`,
    ...identity,
  });

  if (!calls) return spans;
  const item = random.below(1_000_000);
  const callees = order.retried ? ["payments", "payments", "orders"] : ["inventory", "payments", "orders"];
  callees.forEach((callee, at) => {
    const status = order.retried && at === 0 ? 503 : 200;
    const from = 1 + (at * length) / 3;
    const to = from + (length / 3 - 4) * (0.6 + 0.4 * random.next());
    const path = `/${callee}/${item}`;
    const client = addSpan("shop", 3, "POST", root, from, to, {
      ...httpAttributes(callee, status),
      "url.full": `http://${callee}:8080${path}`,
      "user_agent.original": "shop/4.2",
      ...networkAttributes(),
    });
    const server = addSpan(callee, 2, `POST /${callee}/:id`, client, from + random.next(), to - random.next(), {
      ...httpAttributes(callee, status),
      "http.route": `/${callee}/:id`,
      "url.path": path,
      ...networkAttributes(),
    });
    if (callee !== "orders") return;
    addSpan(callee, 3, "INSERT orders", server, from + 1 + random.next(), to - 1 - random.next(), {
      "db.system.name": "postgresql",
      "db.namespace": "shop",
      "db.operation.name": "INSERT",
      "db.collection.name": "orders",
      "db.query.text": "INSERT INTO orders VALUES ($1, $2)",
      "server.address": "postgres",
      "server.port": 5432,
      ...networkAttributes(),
    });
  });
  return spans;
}

export function makeRequest(spans: BenchSpan[]): OtlpRequest {
  const services = groupBy(spans, ({ service }) => service);
  return {
    resourceSpans: Array.from(services, ([service, serviceSpans]) => ({
      resource: {
        attributes: toOtlpAttributes({
          "service.name": service,
          "service.version": "4.2.0",
          "deployment.environment.name": "production",
        }),
      },
      scopeSpans: [{ scope: { name: "bench", attributes: [] }, spans: serviceSpans.map(({ span }) => span) }],
    })),
  };
}
