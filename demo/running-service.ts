import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout } from "node:timers/promises";
import { type Attributes, type Span, SpanKind } from "@opentelemetry/api";
import { RetryingCaller } from "./caller";
import { type DemoOrder, orderAttributes, type RunContext } from "./run-context";
import type { Fault, ScenarioService } from "./scenario";
import { endSpan, extractContext, now, Telemetry } from "./telemetry";

const REMEMBERED_WRITES = 100_000;

interface WorkResult {
  status: number;
  attributes: Attributes;
}

/** A real HTTP server, with a fixed number of workers and a queue in front of them. */
export class RunningService {
  readonly #telemetry: Telemetry;
  readonly #callers: RetryingCaller[];
  readonly #server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
    this.run.track(this.#serve(request, response)),
  );
  readonly #waiting: (() => void)[] = [];
  readonly #written = new Set<string>();
  #working = 0;

  constructor(
    private readonly run: RunContext,
    private readonly service: ScenarioService,
  ) {
    this.#telemetry = new Telemetry(service.name, run.endpoint);
    this.#callers = (service.calls ?? []).map((call) => new RetryingCaller(run, this.#telemetry, call));
  }

  async start(): Promise<void> {
    await once(this.#server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
    this.run.ports.set(this.service.name, (this.#server.address() as AddressInfo).port);
  }

  async stop(): Promise<void> {
    this.#server.close().closeAllConnections();
    await this.#telemetry.stop();
  }

  #findFault({ tenant }: DemoOrder): Fault {
    const { fault = {} } = this.service;
    return this.run.isFaultActive && (fault.tenant ?? tenant) === tenant ? fault : {};
  }

  async #serve({ headers }: IncomingMessage, response: ServerResponse): Promise<void> {
    const { name, queue, workers } = this.service;
    const order = JSON.parse(headers.order as string) as DemoOrder;
    const arrivalAttributes = {
      ...orderAttributes(order),
      "queue.depth": this.#waiting.length,
      "bulkhead.name": "workers",
      "bulkhead.active": this.#working,
      "bulkhead.limit": workers,
    };
    if (queue) {
      response.writeHead(202).end();
      return this.#consume(queue, order, headers, arrivalAttributes);
    }
    const span = this.#telemetry.start(`POST /${name}`, SpanKind.SERVER, extractContext(headers), {
      "http.request.method": "POST",
      "url.path": `/${name}`,
      ...arrivalAttributes,
    });
    const refused = this.#waiting.length >= (this.service.queueLimit ?? Infinity);
    if (refused) this.run.truth.refused++;
    const { status, attributes } = refused
      ? { status: 503, attributes: {} }
      : await this.#withWorker((queuedMs) => this.#work(span, order, queuedMs));
    endSpan(span, status >= 500, { ...attributes, "http.response.status_code": status });
    if (Math.random() >= (this.#findFault(order).lostAnswers ?? 0)) response.writeHead(status).end();
  }

  #consume(queue: string, order: DemoOrder, headers: object, arrivalAttributes: Attributes): Promise<void> {
    return this.#withWorker(async (queuedMs) => {
      const attributes = {
        "messaging.destination.name": queue,
        "messaging.message.id": `m-${order.id}`,
        ...arrivalAttributes,
      };
      const span = this.#telemetry.start(`process ${queue}`, SpanKind.CONSUMER, extractContext(headers), attributes);
      this.run.truth.attempts++;
      const result = await this.#work(span, order, queuedMs);
      if (endSpan(span, result.status >= 500, result.attributes) <= order.deadline && result.status === 200)
        this.run.truth.useful++;
    });
  }

  /** Waits for a free worker, and runs `work` on it. Requests get a worker in the order in which they arrived. */
  async #withWorker<T>(work: (queuedMs: number) => Promise<T>): Promise<T> {
    const arrived = now();
    if (this.#working < this.service.workers) this.#working++;
    else await new Promise<void>((wake) => this.#waiting.push(wake));
    try {
      return await work(now() - arrived);
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#working--;
    }
  }

  async #work(span: Span, order: DemoOrder, queuedMs: number): Promise<WorkResult> {
    const attributes: Attributes = { "attempt.queued_ms": queuedMs };
    if (this.service.dropsExpired && now() > order.deadline) {
      this.run.truth.dropped++;
      return { status: 504, attributes: { ...attributes, "attempt.outcome": "expired" } };
    }
    const { errors = 0, slowdown = 1 } = this.#findFault(order);
    await setTimeout(this.service.workMs * slowdown * (0.5 + Math.random()));
    if (Math.random() < errors) return { status: 500, attributes };
    for (const caller of this.#callers) if (!(await caller.send(span, order))) return { status: 500, attributes };
    return { status: 200, attributes: { ...attributes, "attempt.effect": this.#write(order) } };
  }

  #write({ id }: DemoOrder): string | undefined {
    const { writes } = this.service;
    if (!writes) return undefined;
    const repeated = this.#written.has(id);
    if (this.#written.add(id).size > REMEMBERED_WRITES)
      this.#written.delete(this.#written.values().next().value as string);
    if (repeated && writes === "once") return "deduplicated";
    if (repeated) this.run.truth.duplicateEffects++;
    return "committed";
  }
}
