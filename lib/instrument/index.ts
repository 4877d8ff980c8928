import {
  type Attributes,
  type BaggageEntry,
  type Context,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";

export interface OperationOptions {
  /** One business intent. Every retry, resubmit and redelivery of it must have the same id. */
  id: string | number;
  name: string;
  scope?: string;
  class?: string;
  tenant?: string;
  /** When its result stops being useful: a date, or epoch milliseconds. */
  deadline?: Date | number;
  /** Being accepted by a queue does not complete it. */
  async?: boolean;
  /** A hash of its content, to catch one id being used for two things. */
  fingerprint?: string;
}

export interface AttemptOptions {
  /** From 1, as your retry library counts. */
  number: number;
  /** Names the span. */
  name?: string;
  kind?: "hedge" | "resubmit" | "redelivery" | "replay" | "fallback" | "reconnect";
  step?: string;
  timeoutMs?: number;
  policy?: string;
  cost?: number;
}

/** Headers, or a message's metadata. */
export type Carrier = Record<string, unknown>;

const ID = "operation.id";
const SCOPE = "operation.scope";
const DEADLINE = "operation.deadline";

const tracer = trace.getTracer("goodput");

function failed(span: Span, error: unknown): never {
  const { code, name, message } = Object(error) as { code?: unknown; name?: string; message?: string };
  span
    .setAttribute("error.type", typeof code === "string" ? code : (name ?? "Error"))
    .setStatus({ code: SpanStatusCode.ERROR, message });
  // fetch keeps the real reason, such as a refused connection, in the cause.
  if (error instanceof Error) span.recordException(error.cause instanceof Error ? error.cause : error);
  span.end();
  throw error;
}

/** Runs `work` in a new span, which ends when its result is there. What it returns or throws is passed on unchanged. */
function within<T>(name: string, kind: SpanKind, attributes: Attributes, parent: Context, work: () => T): T {
  const span = tracer.startSpan(name, { kind, attributes }, parent);
  const finish = <V>(value: V): V => {
    span.end();
    return value;
  };
  let result: T;
  try {
    result = context.with(trace.setSpan(parent, span), work);
  } catch (error) {
    return failed(span, error);
  }
  const later = result as PromiseLike<unknown> | undefined;
  return typeof later?.then === "function" ? (later.then(finish, (error) => failed(span, error)) as T) : finish(result);
}

function carriedIn(from: Context): Attributes {
  const baggage = propagation.getBaggage(from);
  return {
    [ID]: baggage?.getEntry(ID)?.value,
    [SCOPE]: baggage?.getEntry(SCOPE)?.value,
    [DEADLINE]: baggage?.getEntry(DEADLINE)?.value,
  };
}

/** Runs one business operation. Its id and deadline go into baggage, which instrumented clients send on. */
export function operation<T>(options: OperationOptions, work: () => T): T {
  const active = context.active();
  const id = String(options.id);
  const deadline = options.deadline === undefined ? undefined : Number(options.deadline);
  const entries: Record<string, BaggageEntry> = { [ID]: { value: id } };
  if (options.scope !== undefined) entries[SCOPE] = { value: options.scope };
  if (deadline !== undefined) entries[DEADLINE] = { value: String(deadline) };
  for (const [key, entry] of propagation.getBaggage(active)?.getAllEntries() ?? [])
    if (!key.startsWith("operation.")) entries[key] = entry;

  const attributes: Attributes = { [ID]: id, "operation.name": options.name };
  put(attributes, SCOPE, options.scope);
  put(attributes, DEADLINE, deadline);
  put(attributes, "operation.class", options.class);
  put(attributes, "operation.tenant", options.tenant);
  put(attributes, "operation.async", options.async);
  put(attributes, "operation.fingerprint", options.fingerprint);
  return within(
    options.name,
    SpanKind.INTERNAL,
    attributes,
    propagation.setBaggage(active, propagation.createBaggage(entries)),
    work,
  );
}

function put(attributes: Attributes, key: string, value: Attributes[string]): void {
  if (value !== undefined) attributes[key] = value;
}

/** Runs one try. Call it from inside your retry library's callback: it retries nothing itself. */
export function attempt<T>(options: AttemptOptions, work: () => T): T {
  const attributes: Attributes = { "attempt.number": options.number };
  put(attributes, "attempt.kind", options.kind);
  put(attributes, "attempt.step", options.step);
  put(attributes, "attempt.timeout_ms", options.timeoutMs);
  put(attributes, "attempt.policy", options.policy);
  put(attributes, "attempt.cost", options.cost);
  return within(options.name ?? options.step ?? "attempt", SpanKind.INTERNAL, attributes, context.active(), work);
}

/** States what this attempt's write did. Call it on the side that made the write, once that is certain. */
export function effect(what: "committed" | "deduplicated"): void {
  trace.getActiveSpan()?.setAttribute("attempt.effect", what);
}

/** Tags the active span, such as a server's or a worker's, with the operation that came in baggage. */
export function join(): void {
  trace.getActiveSpan()?.setAttributes(carriedIn(context.active()));
}

/** The deadline that came with the current operation, in epoch milliseconds. */
export function deadline(): number | undefined {
  return Number(carriedIn(context.active())[DEADLINE]) || undefined;
}

/** The current operation and trace, as headers to put on a request or a message that nothing instruments. */
export function carry(): Record<string, string> {
  const carrier = {};
  propagation.inject(context.active(), carrier);
  return carrier;
}

/** Runs one delivery of a message that holds what `carry` gave. One that Goodput replayed is marked so. */
export function deliver<T>(queue: string, carrier: Carrier, work: () => T): T {
  const parent = propagation.extract(ROOT_CONTEXT, carrier);
  return within(
    `process ${queue}`,
    SpanKind.CONSUMER,
    {
      "messaging.destination.name": queue,
      "attempt.kind": String(carrier["attempt.kind"]) === "replay" ? "replay" : undefined,
      ...carriedIn(parent),
    },
    parent,
    work,
  );
}
