import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join as joinPath } from "node:path";
import { context, propagation, ROOT_CONTEXT, SpanKind, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { ZipkinExporter } from "@opentelemetry/exporter-zipkin";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { attempt, carry, deadline, join, operation } from "goodput/instrument";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { withBullMq, withCockatiel, withPRetry } from "../../examples/recipes.js";
import { Product } from "../support/product";

// Each span goes to one Goodput over OTLP, and to another in Zipkin's format.
const products = [new Product(), new Product()];
let provider: NodeTracerProvider;

beforeAll(async () => {
  const [otlp, zipkin] = await Promise.all(products.map((product) => product.start()));
  const exporters = [
    new OTLPTraceExporter({ url: `${otlp.otlpHttp}/v1/traces` }),
    new ZipkinExporter({ url: `${zipkin.otlpHttp}/api/v2/spans` }),
  ];
  provider = new NodeTracerProvider({ spanProcessors: exporters.map((exporter) => new BatchSpanProcessor(exporter)) });
  provider.register();
});
afterAll(async () => {
  await provider.shutdown();
  await Promise.all(products.map((product) => product.stop()));
});

async function expectCounted(id, expectedOperation, outcomes) {
  await provider.forceFlush();
  for (const product of products) {
    await product.settled();
    const found = await product.get(`/api/operations/${id}`);
    expect([found.operation, found.attempts.map(({ outcome }) => outcome)]).toMatchObject([
      expectedOperation,
      outcomes,
    ]);
  }
}

function failThenSucceed(...errors) {
  return async () => {
    if (errors.length) throw errors.shift();
    return "done";
  };
}

test("the p-retry recipe records each attempt of one operation", async () => {
  const refused = Object.assign(new Error("connect ECONNREFUSED"), { code: "ECONNREFUSED" });
  expect(await withPRetry({ id: "p" }, failThenSucceed(refused, new DOMException("slow", "TimeoutError")))).toBe(
    "done",
  );
  await expectCounted("p", { name: "checkout", outcome: "useful", steps: 1 }, ["unsent", "uncertain", "succeeded"]);
});

test("the cockatiel recipe records an open circuit as a rejected attempt", async () => {
  await expect(withCockatiel({ id: "c" }, failThenSucceed(new Error("a"), new Error("b")))).rejects.toThrow(
    "circuit breaker is open",
  );
  await expectCounted("c", { outcome: "failed", steps: 1 }, ["failed", "failed", "rejected"]);
});

const lacksRedis = !process.env.CI && spawnSync("redis-server", ["--version"]).error;

test.skipIf(lacksRedis)("the BullMQ recipe records each delivery of a job, on a real Redis", async () => {
  const path = joinPath(products[0].scratch, "redis.sock");
  const redis = spawn("redis-server", ["--port", "0", "--unixsocket", path, "--save", ""]);
  onTestFinished(() => void redis.kill());
  for await (const chunk of redis.stdout.iterator({ destroyOnReturn: false }))
    if (/ready to accept/i.test(chunk)) break;

  const { queue, worker, enqueue } = withBullMq({ path }, failThenSucceed(new Error("carrier is down")));
  await Promise.all([once(worker, "completed"), enqueue({ id: "b" })]);
  await Promise.all([queue.close(), worker.close()]);
  await expectCounted("b", { name: "ship", outcome: "useful", steps: 1, duplicateEffects: 0 }, ["failed", "succeeded"]);
});

test("an id and a deadline cross to another service in baggage, even into another trace", async () => {
  const by = Date.now() + 5000;
  const { baggage } = operation({ id: "a b,c", name: "quote", deadline: new Date(by) }, carry);
  const seen = context.with(propagation.extract(ROOT_CONTEXT, { baggage }), () =>
    trace.getTracer("server").startActiveSpan("GET /quote", { kind: SpanKind.SERVER }, (span) => {
      join();
      span.end();
      return deadline();
    }),
  );
  expect(seen).toBe(by);
  await expectCounted(encodeURIComponent("a b,c"), { traces: 2, deadline: by }, ["succeeded", "succeeded"]);
});

test("without an SDK, the helpers pass results and errors through and load only the OpenTelemetry API", () => {
  const script = `const { attempt, operation } = require("goodput/instrument");
    console.log(operation({ id: 1, name: "a" }, () => attempt({ number: 1 }, () => 7)), Object.keys(require.cache).filter((file) => !/opentelemetry.api|instrument.js/.test(file)));`;
  expect(execFileSync(process.execPath, ["-e", script], { encoding: "utf8", env: { NO_COLOR: "1" } })).toBe("7 []\n");
  const error = new RangeError("no");
  expect(() =>
    attempt({ number: 1 }, () => {
      throw error;
    }),
  ).toThrow(error);
});
