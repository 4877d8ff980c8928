import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { type Span, SpanKind } from "@opentelemetry/api";
import type { DemoOrder, RunContext } from "./run-context";
import type { ScenarioCall } from "./scenario";
import { contextWithSpan, endSpan, injectHeaders, type Telemetry } from "./telemetry";

const MAX_RETRY_TOKENS = 10;

/** Calls one service over HTTP, retrying as its policy says. */
export class RetryingCaller {
  /** The retry budget, as a token bucket. Each call adds the policy's `budget`, and each retry takes one token. */
  #retryTokens = MAX_RETRY_TOKENS;

  constructor(
    private readonly run: RunContext,
    private readonly telemetry: Telemetry,
    private readonly call: ScenarioCall,
  ) {}

  async send(parent: Span, order: DemoOrder): Promise<boolean> {
    const { attempts, backoffMs, jitter, budget } = this.call.policy;
    this.#retryTokens = Math.min(MAX_RETRY_TOKENS, this.#retryTokens + (budget ?? MAX_RETRY_TOKENS));
    for (let number = 1; ; number++) {
      if (await this.#attempt(parent, order)) return true;
      if (number === attempts || (budget !== undefined && this.#retryTokens < 1)) return false;
      this.#retryTokens--;
      await setTimeout(3 + backoffMs * 2 ** (number - 1) * (jitter ? Math.random() : 1));
    }
  }

  async #attempt(parent: Span, order: DemoOrder): Promise<boolean> {
    const { to, policy } = this.call;
    const { queue } = this.run.findService(to);
    const url = `http://127.0.0.1:${this.run.ports.get(to)}/${to}`;
    const policyAttributes = { "attempt.policy": policy.name, "attempt.timeout_ms": policy.timeoutMs };
    const span = queue
      ? this.telemetry.start(`send ${queue}`, SpanKind.PRODUCER, contextWithSpan(parent), {
          ...policyAttributes,
          "messaging.destination.name": queue,
          "messaging.message.id": `m-${order.id}`,
        })
      : this.telemetry.start("POST", SpanKind.CLIENT, contextWithSpan(parent), {
          ...policyAttributes,
          "http.request.method": "POST",
          "url.full": url,
          "peer.service": to,
        });
    this.run.truth.attempts++;

    const headers = { ...injectHeaders(span), order: JSON.stringify(order) };
    const sent = request(url, {
      method: "POST",
      agent: this.run.agent,
      headers,
      signal: AbortSignal.timeout(policy.timeoutMs),
    }).end();
    try {
      const status = ((await once(sent, "response")) as [IncomingMessage])[0].resume().statusCode as number;
      endSpan(span, status >= 400, queue ? {} : { "http.response.status_code": status });
      return status < 400;
    } catch (error) {
      const { name, code } = error as NodeJS.ErrnoException;
      endSpan(span, true, { "error.type": name === "AbortError" ? "TimeoutError" : (code ?? name) });
      return false;
    }
  }
}
