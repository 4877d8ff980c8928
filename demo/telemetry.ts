import {
  type Attributes,
  type Context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  type Span,
  type SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { AlwaysOnSampler, BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

const propagator = new W3CTraceContextPropagator();

/**
 * Returns epoch milliseconds. Spans and the services' own counts use this one clock, so they agree about every
 * deadline.
 */
export const now = (): number => Math.round(performance.timeOrigin + performance.now());

export const contextWithSpan = (span: Span): Context => trace.setSpan(ROOT_CONTEXT, span);
export const extractContext = (headers: object): Context =>
  propagator.extract(ROOT_CONTEXT, headers, defaultTextMapGetter);

export function injectHeaders(span: Span): Record<string, string> {
  const headers = {};
  propagator.inject(contextWithSpan(span), headers, defaultTextMapSetter);
  return headers;
}

/** Ends a span, and returns its end time. */
export function endSpan(span: Span, failed: boolean, attributes: Attributes = {}, time = now()): number {
  if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
  span.setAttributes(attributes).end(new Date(time));
  return time;
}

/** The OpenTelemetry SDK of one service. Each service has a separate instance, as it would in its own process. */
export class Telemetry {
  readonly #provider: NodeTracerProvider;

  constructor(service: string, endpoint: string) {
    const exporter = new OTLPTraceExporter({ url: `${endpoint}/v1/traces` });
    this.#provider = new NodeTracerProvider({
      resource: resourceFromAttributes({ "service.name": service, "service.version": "1.0.0" }),
      sampler: new AlwaysOnSampler(),
      spanProcessors: [new BatchSpanProcessor(exporter, { scheduledDelayMillis: 250, maxQueueSize: 50_000 })],
    });
  }

  start(name: string, kind: SpanKind, parent: Context, attributes: Attributes, time = now()): Span {
    return this.#provider
      .getTracer("goodput-demo")
      .startSpan(name, { kind, attributes, startTime: new Date(time) }, parent);
  }

  stop(): Promise<void> {
    return this.#provider.shutdown();
  }
}
