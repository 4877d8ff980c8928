// Places ten orders, trying each charge up to three times. One attribute, operation.id, names each order.
import { once } from "node:events";
import http from "node:http";
import { setTimeout } from "node:timers/promises";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { provider } from "./telemetry.js";

const [port, run] = process.argv.slice(2);

async function charge(id) {
  const options = { method: "POST", agent: false, signal: AbortSignal.timeout(1000) };
  const [response] = await once(http.request(`http://127.0.0.1:${port}/charges/${id}`, options).end(), "response");
  await once(response.resume(), "end");
  return response.statusCode === 200;
}

async function checkout(id, span) {
  for (let attempt = 1; attempt <= 3; attempt++) {
    if (await charge(id).catch(() => false)) return span.end();
    await setTimeout(50 * attempt);
  }
  span.setStatus({ code: SpanStatusCode.ERROR }).end();
}

for (let number = 0; number < 10; number++) {
  const id = `order-${run}-${number}`;
  await trace
    .getTracer("shop")
    .startActiveSpan("checkout", { attributes: { "operation.id": id } }, (span) => checkout(id, span));
}
await provider.shutdown();
