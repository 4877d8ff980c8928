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
  /** Identifies one business intent. Every retry, resubmit and redelivery of that intent must have the same id. */
  id: string | number;
  name: string;
  scope?: string;
  class?: string;
  tenant?: string;
  /** When the operation's result stops being useful, as a date or as epoch milliseconds. */
  deadline?: Date | number;
  /** Set this if the operation is not complete when a queue accepts it. */
  async?: boolean;
  /** A hash of the operation's content. It lets Goodput notice one id being used for two different operations. */
  fingerprint?: string;
}

export interface AttemptOptions {
  /** The number of this attempt, starting at 1, as your retry library counts it. */
  number: number;
  /** The name of the span. */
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

function endSpanAndThrow(span: Span, error: unknown): never {
  const { code, name, message } = Object(error) as { code?: unknown; name?: string; message?: string };
  span
    .setAttribute("error.type", typeof code === "string" ? code : (name ?? "Error"))
    .setStatus({ code: SpanStatusCode.ERROR, message });
  // fetch keeps the real reason, such as a refused connection, in the cause.
  if (error instanceof Error) span.recordException(error.cause instanceof Error ? error.cause : error);
  span.end();
  throw error;
}

/**
 * Runs `work` in a new span, which ends when `work` returns or its promise settles. The result or error is passed on
 * unchanged.
 */
function runInSpan<T>(name: string, kind: SpanKind, attributes: Attributes, parent: Context, work: () => T): T {
  const span = tracer.startSpan(name, { kind, attributes }, parent);
  const finish = <V>(value: V): V => {
    span.end();
    return value;
  };
  let result: T;
  try {
    result = context.with(trace.setSpan(parent, span), work);
  } catch (error) {
    return endSpanAndThrow(span, error);
  }
  const promise = result as PromiseLike<unknown> | undefined;
  return typeof promise?.then === "function"
    ? (promise.then(finish, (error) => endSpanAndThrow(span, error)) as T)
    : finish(result);
}

function readBaggage(from: Context): Attributes {
  const baggage = propagation.getBaggage(from);
  return {
    [ID]: baggage?.getEntry(ID)?.value,
    [SCOPE]: baggage?.getEntry(SCOPE)?.value,
    [DEADLINE]: baggage?.getEntry(DEADLINE)?.value,
  };
}

/**
 * Runs one business operation. Its id and deadline go into baggage, which instrumented clients pass to other services.
 */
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
  setIfDefined(attributes, SCOPE, options.scope);
  setIfDefined(attributes, DEADLINE, deadline);
  setIfDefined(attributes, "operation.class", options.class);
  setIfDefined(attributes, "operation.tenant", options.tenant);
  setIfDefined(attributes, "operation.async", options.async);
  setIfDefined(attributes, "operation.fingerprint", options.fingerprint);
  return runInSpan(
    options.name,
    SpanKind.INTERNAL,
    attributes,
    propagation.setBaggage(active, propagation.createBaggage(entries)),
    work,
  );
}

function setIfDefined(attributes: Attributes, key: string, value: Attributes[string]): void {
  if (value !== undefined) attributes[key] = value;
}

/** Runs one attempt. This function does not retry, so call it from inside your retry library's callback. */
export function attempt<T>(options: AttemptOptions, work: () => T): T {
  const attributes: Attributes = { "attempt.number": options.number };
  setIfDefined(attributes, "attempt.kind", options.kind);
  setIfDefined(attributes, "attempt.step", options.step);
  setIfDefined(attributes, "attempt.timeout_ms", options.timeoutMs);
  setIfDefined(attributes, "attempt.policy", options.policy);
  setIfDefined(attributes, "attempt.cost", options.cost);
  return runInSpan(options.name ?? options.step ?? "attempt", SpanKind.INTERNAL, attributes, context.active(), work);
}

/** Records what this attempt's write did. Call it in the service that made the write, once the result is certain. */
export function effect(what: "committed" | "deduplicated"): void {
  trace.getActiveSpan()?.setAttribute("attempt.effect", what);
}

/** Tags the active span, such as a server's or a worker's, with the operation that came in baggage. */
export function join(): void {
  trace.getActiveSpan()?.setAttributes(readBaggage(context.active()));
}

/** Returns the deadline that came with the current operation, in epoch milliseconds. */
export function deadline(): number | undefined {
  return Number(readBaggage(context.active())[DEADLINE]) || undefined;
}

/**
 * Returns the current operation and trace as headers. Put them on a request or message that no instrumentation handles.
 */
export function carry(): Record<string, string> {
  const carrier = {};
  propagation.inject(context.active(), carrier);
  return carrier;
}

/**
 * Runs one delivery of a message. `carrier` holds the headers from `carry`. If Goodput replayed the message, the
 * attempt is marked as a replay.
 */
export function deliver<T>(queue: string, carrier: Carrier, work: () => T): T {
  const parent = propagation.extract(ROOT_CONTEXT, carrier);
  return runInSpan(
    `process ${queue}`,
    SpanKind.CONSUMER,
    {
      "messaging.destination.name": queue,
      "attempt.kind": String(carrier["attempt.kind"]) === "replay" ? "replay" : undefined,
      ...readBaggage(parent),
    },
    parent,
    work,
  );
}
