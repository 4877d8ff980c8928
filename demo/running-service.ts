import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout } from "node:timers/promises";
import { type Attributes, type Span, SpanKind } from "@opentelemetry/api";
import { RetryingCaller } from "./caller";
import type { Fault, ScenarioService } from "./scenario";
import { end, extractContext, now, Telemetry } from "./telemetry";
import { type DemoOrder, orderAttributes, type World } from "./world";

const REMEMBERED_WRITES = 100_000;

interface Handled {
  status: number;
  attributes: Attributes;
}

/** A real HTTP server, with a fixed number of workers and a queue in front of them. */
export class RunningService {
  readonly #telemetry: Telemetry;
  readonly #callers: RetryingCaller[];
  readonly #server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
    this.world.track(this.#serve(request, response)),
  );
  readonly #waiting: (() => void)[] = [];
  readonly #written = new Set<string>();
  #working = 0;

  constructor(
    private readonly world: World,
    private readonly service: ScenarioService,
  ) {
    this.#telemetry = new Telemetry(service.name, world.endpoint);
    this.#callers = (service.calls ?? []).map((call) => new RetryingCaller(world, this.#telemetry, call));
  }

  async start(): Promise<void> {
    await once(this.#server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
    this.world.ports.set(this.service.name, (this.#server.address() as AddressInfo).port);
  }

  async stop(): Promise<void> {
    this.#server.close().closeAllConnections();
    await this.#telemetry.stop();
  }

  #faultFor({ tenant }: DemoOrder): Fault {
    const { fault = {} } = this.service;
    return this.world.faulty && (fault.tenant ?? tenant) === tenant ? fault : {};
  }

  async #serve({ headers }: IncomingMessage, response: ServerResponse): Promise<void> {
    const { name, queue, workers } = this.service;
    const order = JSON.parse(headers.order as string) as DemoOrder;
    const found = {
      ...orderAttributes(order),
      "queue.depth": this.#waiting.length,
      "bulkhead.name": "workers",
      "bulkhead.active": this.#working,
      "bulkhead.limit": workers,
    };
    if (queue) {
      response.writeHead(202).end();
      return this.#consume(queue, order, headers, found);
    }
    const span = this.#telemetry.start(`POST /${name}`, SpanKind.SERVER, extractContext(headers), {
      "http.request.method": "POST",
      "url.path": `/${name}`,
      ...found,
    });
    const refused = this.#waiting.length >= (this.service.queueLimit ?? Infinity);
    if (refused) this.world.truth.refused++;
    const { status, attributes } = refused
      ? { status: 503, attributes: {} }
      : await this.#inTurn((queuedMs) => this.#work(span, order, queuedMs));
    end(span, status >= 500, { ...attributes, "http.response.status_code": status });
    if (Math.random() >= (this.#faultFor(order).lostAnswers ?? 0)) response.writeHead(status).end();
  }

  #consume(queue: string, order: DemoOrder, headers: object, found: Attributes): Promise<void> {
    return this.#inTurn(async (queuedMs) => {
      const attributes = { "messaging.destination.name": queue, "messaging.message.id": `m-${order.id}`, ...found };
      const span = this.#telemetry.start(`process ${queue}`, SpanKind.CONSUMER, extractContext(headers), attributes);
      this.world.truth.attempts++;
      const handled = await this.#work(span, order, queuedMs);
      if (end(span, handled.status >= 500, handled.attributes) <= order.deadline && handled.status === 200)
        this.world.truth.useful++;
    });
  }

  async #inTurn<T>(work: (queuedMs: number) => Promise<T>): Promise<T> {
    const arrived = now();
    if (this.#working < this.service.workers) this.#working++;
    else await new Promise<void>((turn) => this.#waiting.push(turn));
    try {
      return await work(now() - arrived);
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#working--;
    }
  }

  async #work(span: Span, order: DemoOrder, queuedMs: number): Promise<Handled> {
    const attributes: Attributes = { "attempt.queued_ms": queuedMs };
    if (this.service.dropsExpired && now() > order.deadline) {
      this.world.truth.dropped++;
      return { status: 504, attributes: { ...attributes, "attempt.outcome": "expired" } };
    }
    const { errors = 0, slowdown = 1 } = this.#faultFor(order);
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
    if (repeated) this.world.truth.duplicateEffects++;
    return "committed";
  }
}
