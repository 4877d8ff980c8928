import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { type Span, SpanKind } from "@opentelemetry/api";
import type { ScenarioCall } from "./scenario";
import { contextWithSpan, end, injectHeaders, type Telemetry } from "./telemetry";
import type { DemoOrder, World } from "./world";

const MOST_SAVED_RETRIES = 10;

/** Calls one service over HTTP, retrying as its policy says. */
export class RetryingCaller {
  #savedRetries = MOST_SAVED_RETRIES;

  constructor(
    private readonly world: World,
    private readonly telemetry: Telemetry,
    private readonly call: ScenarioCall,
  ) {}

  async send(parent: Span, order: DemoOrder): Promise<boolean> {
    const { attempts, backoffMs, jitter, budget } = this.call.policy;
    this.#savedRetries = Math.min(MOST_SAVED_RETRIES, this.#savedRetries + (budget ?? MOST_SAVED_RETRIES));
    for (let number = 1; ; number++) {
      if (await this.#attempt(parent, order)) return true;
      if (number === attempts || (budget !== undefined && this.#savedRetries < 1)) return false;
      this.#savedRetries--;
      await setTimeout(3 + backoffMs * 2 ** (number - 1) * (jitter ? Math.random() : 1));
    }
  }

  async #attempt(parent: Span, order: DemoOrder): Promise<boolean> {
    const { to, policy } = this.call;
    const { queue } = this.world.service(to);
    const url = `http://127.0.0.1:${this.world.ports.get(to)}/${to}`;
    const own = { "attempt.policy": policy.name, "attempt.timeout_ms": policy.timeoutMs };
    const span = queue
      ? this.telemetry.start(`send ${queue}`, SpanKind.PRODUCER, contextWithSpan(parent), {
          ...own,
          "messaging.destination.name": queue,
          "messaging.message.id": `m-${order.id}`,
        })
      : this.telemetry.start("POST", SpanKind.CLIENT, contextWithSpan(parent), {
          ...own,
          "http.request.method": "POST",
          "url.full": url,
          "peer.service": to,
        });
    this.world.truth.attempts++;

    const headers = { ...injectHeaders(span), order: JSON.stringify(order) };
    const sent = request(url, {
      method: "POST",
      agent: this.world.agent,
      headers,
      signal: AbortSignal.timeout(policy.timeoutMs),
    }).end();
    try {
      const status = ((await once(sent, "response")) as [IncomingMessage])[0].resume().statusCode as number;
      end(span, status >= 400, queue ? {} : { "http.response.status_code": status });
      return status < 400;
    } catch (error) {
      const { name, code } = error as NodeJS.ErrnoException;
      end(span, true, { "error.type": name === "AbortError" ? "TimeoutError" : (code ?? name) });
      return false;
    }
  }
}
