// Writes traces as trees: span(kind, name, [start, end] in ms, attributes, children).
// Keys that start with "$" are not attributes: $service, $resource, $scope, $error, $events, $links, $id, $parent, $state,
// $flags.

export const T0 = Date.UTC(2026, 5, 1);

const KINDS = { internal: 1, server: 2, client: 3, producer: 4, consumer: 5 };
let counter = 0;
const nextId = (digits) => (++counter).toString(16).padStart(digits, "0");

function anyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number") return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  return { stringValue: value };
}

export const attributes = (values = {}) =>
  Object.entries(values)
    .filter(([key, value]) => !key.startsWith("$") && value !== undefined)
    .map(([key, value]) => ({ key, value: anyValue(value) }));

const nanos = (ms) => String((BigInt(T0) * 1000n + BigInt(Math.round(ms * 1000))) * 1000n);

const makeSpanBuilder =
  (kind) =>
  (name, times, values = {}, children = []) => ({ kind, name, times, values, children });
export const [internal, server, client, producer, consumer] = Object.keys(KINDS).map(makeSpanBuilder);

/** The spans of one trace, each with its resource. A span is in its parent's service unless it names one. */
export function trace(...roots) {
  const traceId = roots[0].values.$trace ?? nextId(32);
  const spans = [];
  const waiting = roots.map((node) => ({ node, parentSpanId: undefined, inherited: "shop" }));
  for (const { node, parentSpanId, inherited } of waiting) {
    const { kind, name, times, values, children } = node;
    const service = values.$service ?? inherited;
    const spanId = values.$id ?? nextId(16);
    spans.push({
      resource: { "service.name": service, ...values.$resource },
      scope: values.$scope ?? "test",
      span: {
        traceId,
        spanId,
        parentSpanId: values.$parent ?? parentSpanId,
        traceState: values.$state,
        flags: values.$flags,
        name,
        kind: KINDS[kind],
        startTimeUnixNano: nanos(times[0]),
        endTimeUnixNano: nanos(times[1]),
        attributes: attributes(values),
        status: values.$error ? { code: 2, message: values.$error === true ? "" : values.$error } : {},
        events: (values.$events ?? []).map(([event, own]) => ({
          name: event,
          timeUnixNano: nanos(times[1]),
          attributes: attributes(own),
        })),
        links: (values.$links ?? []).map((link) => ({
          traceId: link.$trace ?? nextId(32),
          spanId: link.$id ?? nextId(16),
          attributes: attributes(link),
        })),
      },
    });
    for (const child of children) waiting.push({ node: child, parentSpanId: spanId, inherited: service });
  }
  return spans;
}

/** An OTLP/JSON export request. */
export const toRequest = (spans) => ({
  resourceSpans: spans.map(({ resource, scope, span }) => ({
    resource: { attributes: attributes(resource) },
    scopeSpans: [{ scope: { name: scope }, spans: [span] }],
  })),
});

/** How an HTTP span ends: with a status code, or with an error's type. */
export const ending = (how) =>
  typeof how === "number"
    ? { "http.response.status_code": how, $error: how >= 500 }
    : { "error.type": how, $error: true };

/** The calling side of a POST to payments. */
export const charge = (times, how, values = {}, children = []) =>
  client(
    "POST",
    times,
    {
      "http.request.method": "POST",
      "url.full": "http://payments/charge",
      "peer.service": "payments",
      ...ending(how),
      ...values,
    },
    children,
  );

/** The receiving side of a POST to payments. */
export const handled = (times, how, values = {}, children = []) =>
  server(
    "POST /charge",
    times,
    { $service: "payments", "http.request.method": "POST", ...ending(how), ...values },
    children,
  );

export const query = (times, values = {}) =>
  client("INSERT", times, { "db.system.name": "postgresql", "db.query.text": "INSERT INTO charges", ...values });

/** A wrapper that names the operation. */
export const checkout = (times, values = {}, children = []) =>
  internal("checkout", times, { "operation.id": "order-1", ...values }, children);

export const publish = (times, values = {}, children = []) =>
  producer("send orders", times, { "messaging.destination.name": "orders", ...values }, children);

export const deliver = (times, values = {}, children = []) =>
  consumer(
    "process orders",
    times,
    { $service: "worker", "messaging.destination.name": "orders", ...values },
    children,
  );
