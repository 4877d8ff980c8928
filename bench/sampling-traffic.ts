// Makes orders with the real OpenTelemetry SDK, in real time. The work inside each span is only a wait. The truth is which
// orders went wrong, and which spans each order has.
import { setTimeout } from "node:timers/promises";
import {
  type Attributes,
  type Link,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { Random } from "../test/support/random";

const ORDERS_PER_SECOND = 250;
const ORDERING_SECONDS = 120;
export const LONGEST_BACKOFF_MS = 300_000;
export const SLOW_MS = 2000;

/** Each kind of trouble happens to one order in a hundred. */
export const TROUBLES = ["failed", "slow", "retried at once", "retried in a new trace", "consumer failed"] as const;

export interface Order {
  trouble: (typeof TROUBLES)[number] | undefined;
  spanIds: string[];
}

/** Sends the same spans to each address, and resolves when the last retry has been exported. */
export async function sendOrders(urls: string[], seed: number): Promise<Order[]> {
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ "service.name": "shop" }),
    spanProcessors: urls.map(
      (url) =>
        new BatchSpanProcessor(new OTLPTraceExporter({ url: `${url}/v1/traces`, timeoutMillis: 30_000 }), {
          maxQueueSize: 100_000,
        }),
    ),
  });
  const [tracer, random] = [provider.getTracer("shop"), new Random(seed)];

  async function play({ trouble, spanIds }: Order, id: string, backoffMs: number): Promise<void> {
    const start = (name: string, kind: SpanKind, attributes: Attributes, parent?: Span, links?: Link[]): Span => {
      const span = tracer.startSpan(
        name,
        { kind, attributes, links },
        parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT,
      );
      spanIds.push(span.spanContext().spanId);
      return span;
    };
    const end = (span: Span, fails: boolean): void =>
      (fails ? span.setStatus({ code: SpanStatusCode.ERROR }) : span).end();
    const query = (parent: Span, table: string): void =>
      start(
        `SELECT ${table}`,
        SpanKind.CLIENT,
        { "db.system.name": "postgresql", "db.query.text": `SELECT * FROM ${table} WHERE id = $1` },
        parent,
      ).end();
    const message = {
      "messaging.system": "rabbitmq",
      "messaging.destination.name": "orders",
      "messaging.message.id": id,
    };

    /** Returns the span that queued the order, if the charge went through. */
    async function checkOut(charges: number[]): Promise<Span | undefined> {
      const root = start("POST /checkout", SpanKind.SERVER, {
        "http.request.method": "POST",
        "http.route": "/checkout",
        "operation.id": id,
      });
      for (const table of ["carts", "prices", "stock"]) query(root, table);
      for (const status of charges) {
        const call = {
          "http.request.method": "POST",
          "url.full": "http://payments/charge",
          "http.response.status_code": status,
        };
        const charge = start("POST", SpanKind.CLIENT, call, root);
        await setTimeout(trouble === "slow" ? SLOW_MS : 50 + random.below(50));
        end(charge, status !== 200);
      }
      const queued = charges.at(-1) === 200 ? start("send orders", SpanKind.PRODUCER, message, root) : undefined;
      queued?.end();
      end(root.setAttribute("http.response.status_code", queued ? 200 : 503), !queued);
      return queued;
    }

    function consume(queued: Span, fails: boolean): void {
      const delivery = start("process orders", SpanKind.CONSUMER, message, undefined, [
        { context: queued.spanContext() },
      ]);
      query(delivery, "orders");
      end(delivery, fails);
    }

    if (trouble === "failed" || trouble === "retried in a new trace") await checkOut([503]);
    if (trouble === "failed") return;
    if (trouble === "retried in a new trace") await setTimeout(backoffMs);
    const queued = (await checkOut(trouble === "retried at once" ? [503, 200] : [200])) as Span;
    await setTimeout(trouble === "consumer failed" ? backoffMs / 2 : 100);
    consume(queued, trouble === "consumer failed");
    if (trouble === "consumer failed") await setTimeout(backoffMs / 2).then(() => consume(queued, false));
  }

  const orders: Order[] = [];
  const playing: Promise<void>[] = [];
  for (const began = performance.now(); orders.length < ORDERS_PER_SECOND * ORDERING_SECONDS; await setTimeout(10))
    while (orders.length < Math.min(ORDERING_SECONDS, (performance.now() - began) / 1000) * ORDERS_PER_SECOND) {
      const order = { trouble: TROUBLES[random.below(100)], spanIds: [] };
      playing.push(play(order, `order-${orders.push(order)}`, 1000 + random.below(LONGEST_BACKOFF_MS - 1000)));
    }
  await Promise.all(playing);
  await provider.shutdown();
  return orders;
}
