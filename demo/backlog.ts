// Makes the demo's dead letters, and the spans that explain them.
import { type Attributes, ROOT_CONTEXT, type Span, SpanKind } from "@opentelemetry/api";
import { contextWithSpan, endSpan, injectHeaders, now, Telemetry } from "./telemetry";

/** One way in which messages of the invoicing worker became dead letters. */
interface FailureCase {
  count: number;
  /** How many hours ago the first and the last of these messages were dead-lettered. */
  hours: [number, number];
  error(order: number): string;
  /** How the worker's call to billing ended. It is absent if the worker failed before the call. */
  call?: Attributes;
  /** What billing did with the call. It is absent if the call never arrived. */
  effect?: string;
  deadlineMs?: number;
}

const TRIES = 3;
const HOUR_MS = 3_600_000;
const FAILURE_CASES: FailureCase[] = [
  {
    count: 140,
    hours: [3.2, 2.6],
    error: (n) => `connect ECONNREFUSED 10.0.4.${n % 7}:8443`,
    call: { "error.type": "ECONNREFUSED" },
  },
  {
    count: 25,
    hours: [3.2, 3],
    error: (n) => `connect ECONNREFUSED 10.0.4.${n % 7}:8443`,
    call: { "error.type": "ECONNREFUSED" },
    deadlineMs: HOUR_MS,
  },
  {
    count: 38,
    hours: [2.6, 2.4],
    error: (n) => `billing timed out after ${2000 + (n % 40)} ms on order-${n}`,
    call: { "error.type": "TimeoutError" },
  },
  {
    count: 17,
    hours: [2.6, 2.4],
    error: (n) => `billing timed out after ${2000 + (n % 40)} ms on order-${n}`,
    call: { "error.type": "TimeoutError" },
    effect: "committed",
  },
  {
    count: 46,
    hours: [30, 1.5],
    error: (n) => `Customer c${n}@example.com not found`,
    call: { "http.response.status_code": 404 },
  },
  { count: 12, hours: [6, 1.5], error: () => "TypeError: Cannot read properties of undefined (reading 'postcode')" },
];

/** Records the spans of one checkout that answered 200 although its invoice message failed. Returns the dead letter. */
function recordFailedInvoice(
  [shop, worker, billing]: Telemetry[],
  failureCase: FailureCase,
  order: number,
  at: number,
): object {
  const { call, effect, deadlineMs } = failureCase;
  const message = { "messaging.destination.name": "invoices", "messaging.message.id": `invoice-${order}` };
  const start = (
    service: Telemetry | undefined,
    name: string,
    kind: SpanKind,
    parent: Span | undefined,
    attributes: Attributes,
    ms: number,
  ): Span =>
    (service as Telemetry).start(name, kind, parent ? contextWithSpan(parent) : ROOT_CONTEXT, attributes, at + ms);
  const tags = { "operation.id": `order-${order}`, "operation.name": "checkout", "http.request.method": "POST" };
  const checkout = start(shop, "POST /checkout", SpanKind.SERVER, undefined, tags, 0);
  const sent = start(shop, "send invoices", SpanKind.PRODUCER, checkout, message, 10);
  endSpan(sent, false, {}, at + 14);
  endSpan(checkout, false, { "http.response.status_code": 200 }, at + 20);

  const length = call?.["error.type"] === "TimeoutError" ? 2000 : 12;
  const history = Array.from({ length: TRIES }, (_, tried) => {
    const ms = 50 + tried * (length + 1000);
    const delivery = start(
      worker,
      "process invoices",
      SpanKind.CONSUMER,
      sent,
      { ...message, "operation.deadline": deadlineMs && at + deadlineMs },
      ms,
    );
    const post = { "http.request.method": "POST", "url.path": "/invoices" };
    const client =
      call && start(worker, "POST", SpanKind.CLIENT, delivery, { ...post, "peer.service": "billing" }, ms + 1);
    if (client && effect && tried === TRIES - 1)
      endSpan(
        start(billing, "POST /invoices", SpanKind.SERVER, client, post, ms + 2),
        false,
        { "attempt.effect": effect },
        at + ms + length + 400,
      );
    if (client) endSpan(client, true, call, at + ms + length);
    endSpan(delivery, true, {}, at + ms + length + 1);
    return { attempt: tried + 1, duration_ms: length, error: failureCase.error(order) };
  });
  return {
    queue: "invoices.dlq",
    source_queue: "invoices",
    original_message: {
      id: `invoice-${order}`,
      headers: injectHeaders(sent),
      email: `c${order}@example.com`,
      amountCents: 999 + (order % 90) * 100,
    },
    retry_metadata: {
      max_attempts: TRIES,
      current_attempt: TRIES,
      failure_reason: "max attempts exceeded",
      retry_history: history,
    },
    dlq_timestamp: at + 50 + TRIES * (length + 1000),
  };
}

/**
 * Sends invented dead letters for about the last day, with their spans. There is no broker, so they cannot be replayed.
 */
export async function sendBacklog(otlpHttp: string, dashboard: string, token: string): Promise<void> {
  const services = ["storefront", "invoicing", "billing"].map((name) => new Telemetry(name, otlpHttp));
  let order = 1000;
  const envelopes = FAILURE_CASES.flatMap((failureCase) => {
    const [first, last] = failureCase.hours;
    return Array.from({ length: failureCase.count }, (_, at) =>
      recordFailedInvoice(
        services,
        failureCase,
        order++,
        Math.round(now() - HOUR_MS * (first + ((last - first) * at) / failureCase.count)),
      ),
    );
  });
  await Promise.all(services.map((service) => service.stop()));
  await fetch(`${dashboard}/api/dead-letters`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(envelopes),
  });
}
