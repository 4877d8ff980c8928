// Runs a real OpenTelemetry Collector in front of Goodput and behind it. See ../README.md.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { PACKAGE_ROOT } from "../../lib/package-root";
import type { Summary } from "../../lib/queries/core/summary";
import type { Coverage } from "../../lib/queries/coverage/coverage";
import { Backend, decodeSpans } from "../../test/support/backend";
import { buildCollector, type CollectorConfig, startCollector } from "../../test/support/collector";
import { Product, run, scratchDirectory } from "../../test/support/product";
import { Random } from "../../test/support/random";
import { freePort } from "../../test/support/servers";

const FIXTURES = join(PACKAGE_ROOT, "test", "fixtures");
const RECORDING = join(FIXTURES, "lab", "node", "killed.pb.gz");
const COMPRESSIONS = {
  otlp_http: ["none", "gzip", "zlib", "deflate", "zstd", "snappy", "x-snappy-framed", "lz4"],
  otlp_grpc: ["none", "gzip", "zstd", "snappy"],
};
/** The tail sampler waits 30 seconds by default. */
const PATIENCE_MS = 45_000;

const request = gunzipSync(readFileSync(RECORDING));
const spans = decodeSpans(request);

const post = (url: string | undefined, body = request): Promise<Response> =>
  fetch(`${url}/v1/traces`, { method: "POST", headers: { "content-type": "application/x-protobuf" }, body });

async function waitUntil(isDone: () => Promise<boolean> | boolean): Promise<boolean> {
  for (const until = Date.now() + PATIENCE_MS; Date.now() < until; await setTimeout(100))
    if (await isDone()) return true;
  return false;
}

const report = async (file: string): Promise<Summary | undefined> =>
  JSON.parse((await run(["report", file, "--json"])).stdout || "{}").summary;

const hasCounted = (product: Product, expected: Summary | undefined): Promise<boolean> =>
  waitUntil(async () => {
    const { resolutionMs: _, ...summary } = await product.get<Summary & { resolutionMs: number }>("/api/summary");
    return isDeepStrictEqual(summary, expected);
  });

/** Sends the body through a Collector that has only this exporter. */
async function exportWith(name: string, settings: object, body = request): Promise<void> {
  const collector = await startCollector({
    receivers: { otlp: { protocols: { http: {} } } },
    exporters: { [name]: settings },
    service: { pipelines: { traces: { receivers: ["otlp"], exporters: [name] } } },
  });
  await post(collector.urls.http, body);
  await collector.stop();
}

/** Reads the configuration under a heading of the manual, and points its exporters at the given addresses. */
function readManual(heading: string, addresses: Record<string, string>): CollectorConfig {
  const manual = readFileSync(join(PACKAGE_ROOT, "docs", "forwarding.md"), "utf8");
  const text = /```yaml\n(.*?)```/s.exec(manual.slice(manual.indexOf(`### ${heading}`)))?.[1] as string;
  return parse(text.replace(/http:\/\/(\w+):4318/g, (_, host: string) => addresses[host] as string));
}

async function checkInFront(product: Product, tempo: Backend, expected: Summary | undefined): Promise<boolean> {
  await product.start();
  const collector = await startCollector(
    readManual("In front of Goodput", { goodput: product.otlpHttp, tempo: tempo.url }),
  );
  await post(collector.urls.http);
  const errors = spans.filter(({ status }) => status === "error").length;
  const isRight =
    (await hasCounted(product, expected)) &&
    (await waitUntil(() => tempo.spans.filter(({ status }) => status === "error").length === errors));
  await collector.stop();
  return isRight && errors > 0 && tempo.spans.length < spans.length;
}

/** The trace store is down at first, and must get each span once when it is back. */
async function checkBehind(product: Product, tempo: Backend): Promise<boolean> {
  tempo.answer = () => [tempo.requests.length <= 2 ? 503 : 200];
  const collector = await startCollector(readManual("Behind Goodput", { tempo: tempo.url }));
  await product.start({ forward: [{ url: collector.urls.grpc, protocol: "grpc" }] });
  await post(product.otlpHttp);
  await waitUntil(() => tempo.spans.length >= spans.length);
  await collector.stop();
  const listIds = (some: typeof spans): string[] => some.map(({ traceId, spanId }) => traceId + spanId).sort();
  return isDeepStrictEqual(listIds(tempo.spans), listIds(spans));
}

/** Goodput must see that a tail sampler is in front of it. */
async function checkTailSampler(product: Product, record: boolean): Promise<boolean> {
  const { otlpHttp } = await product.start();
  const policies = [
    { name: "errors", type: "status_code", status_code: { status_codes: ["ERROR"] } },
    { name: "rest", type: "probabilistic", probabilistic: { sampling_percentage: 10 } },
  ];
  const collector = await startCollector({
    receivers: { otlp: { protocols: { http: {} } } },
    processors: { tail_sampling: { decision_wait: "1s", policies } },
    exporters: { otlp_http: { endpoint: otlpHttp } },
    service: {
      pipelines: { traces: { receivers: ["otlp"], processors: ["tail_sampling"], exporters: ["otlp_http"] } },
    },
  });
  const random = new Random(1);
  const requests = Array.from({ length: 1000 }, () => ({
    traceId: random.bytes(16).toString("hex"),
    spanId: random.bytes(8).toString("hex"),
    name: "GET /",
    kind: "SPAN_KIND_SERVER",
    startTimeUnixNano: `${Date.now() - 1}000000`,
    endTimeUnixNano: `${Date.now()}000000`,
    status: random.chance(0.03) ? { code: "STATUS_CODE_ERROR" } : {},
  }));
  const body = JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: requests }] }] });
  await fetch(`${collector.urls.http}/v1/traces`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  const isSeen = await waitUntil(
    async () => (await product.get<Coverage>("/api/coverage")).advice === "stopTailSampling",
  );
  await collector.stop();
  if (record) {
    const { operations } = await product.get<{ operations: { id: string }[] }>("/api/operations?limit=1000");
    const ids = operations.map(({ id }) => `${id.slice(0, 32)}\n`);
    writeFileSync(join(FIXTURES, "sampled-ids", "collector-tail.txt"), ids.join(""));
  }
  return isSeen;
}

/** Keeps what the Collector sends with each compression, so that `npm test` needs no Collector. */
async function recordBodies(): Promise<void> {
  const port = await freePort();
  const server = createServer(async (incoming, response) => {
    writeFileSync(join(FIXTURES, "compressed", `${incoming.headers["content-encoding"]}.bin`), await buffer(incoming));
    response.end();
  }).listen(port, "127.0.0.1");
  for (const compression of COMPRESSIONS.otlp_http.slice(2))
    await exportWith("otlp_http", { endpoint: `http://127.0.0.1:${port}`, compression });
  server.close();
}

/** Returns whether every check passed. */
export async function checkCollector(record: boolean): Promise<boolean> {
  buildCollector();
  const expected = await report(RECORDING);
  const results: boolean[] = [];
  async function check(name: string, isRight: (product: Product, tempo: Backend) => Promise<boolean>): Promise<void> {
    const [product, tempo] = [new Product(), await new Backend().start()];
    results.push(await isRight(product, tempo).finally(() => Promise.all([product.stop(), tempo.stop()])));
    console.log(`${results.at(-1) ? "ok    " : "FAILED"}  ${name}`);
  }

  await check("The manual's Collector in front of Goodput", (product, tempo) => checkInFront(product, tempo, expected));
  await check("The manual's Collector behind Goodput", checkBehind);
  await check("Coverage recognises the tail sampler", (product) => checkTailSampler(product, record));
  for (const [exporter, compressions] of Object.entries(COMPRESSIONS))
    for (const compression of compressions)
      await check(`${exporter} with ${compression}`, async (product) => {
        const { otlpHttp, otlpGrpc } = await product.start();
        const address =
          exporter === "otlp_grpc" ? { endpoint: otlpGrpc, tls: { insecure: true } } : { endpoint: otlpHttp };
        await exportWith(exporter, { ...address, compression });
        return hasCounted(product, expected);
      });
  for (const format of ["json", "proto"])
    for (const compression of [undefined, "zstd"])
      await check(`The file exporter's ${format}, with ${compression ?? "no compression"}`, async () => {
        const scratch = scratchDirectory();
        await exportWith("file", { path: join(scratch, "traces"), format, compression });
        const counted = await report(join(scratch, "traces"));
        rmSync(scratch, { recursive: true });
        return counted !== undefined && isDeepStrictEqual(counted, expected);
      });
  if (record) await recordBodies();
  return results.every(Boolean);
}
