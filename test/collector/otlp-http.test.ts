import { once } from "node:events";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { toProtobuf } from "../support/ledger";
import { Product } from "../support/product";
import { readCause, readReceipt } from "../support/replies";
import { charge, checkout, toRequest, trace } from "../support/spans";

const product = new Product();
beforeAll(() => product.start({ otlp: { allowedOrigins: ["https://shop.example"] } }));
afterAll(() => product.stop());

const readBytes = async (response) => Buffer.from(await response.arrayBuffer());
const order = (id) => trace(checkout([0, 9], { "operation.id": id }, [charge([1, 8], 200)]));

/** Uses node:http, because fetch does not let a caller set Host or Sec-Fetch-*. */
async function fetchStatus(url, headers, method = "GET") {
  const [response] = await once(request(url, { method, headers }).end(), "response");
  return response.resume().statusCode;
}

test.each([
  ["application/json; charset=utf-8", false],
  ["application/json", true],
  ["application/x-protobuf", false],
  ["application/x-protobuf", true],
])("%s (gzip: %s) is counted, and answered in its own type", async (type, gzip) => {
  const json = type.includes("json");
  const id = `${type} ${gzip}`;
  const body = json ? Buffer.from(JSON.stringify(toRequest(order(id)))) : toProtobuf(order(id));
  const response = await product.send(gzip ? gzipSync(body) : body, {
    "content-type": type,
    ...(gzip && { "content-encoding": "gzip" }),
  });
  expect([response.status, response.headers.get("content-type"), await response.text()]).toEqual([
    200,
    type.split(";")[0],
    json ? "{}" : "",
  ]);
  await product.settled();
  expect((await product.get(`/api/operations/${encodeURIComponent(id)}`)).operation).toMatchObject({
    id,
    outcome: "useful",
    attempts: 1,
  });
});

test("bodies whose chunks are interleaved, and which end together, are each stored as they were sent", async () => {
  const notes = [10, 70_000, 300_000, 1_200_000, 5000, 40].map((length, at) => String(at).repeat(length));
  const headers = { "content-type": "application/x-protobuf" };
  const sending = notes.map((note, at) => ({
    body: toProtobuf(trace(checkout([0, 9], { "operation.id": `turns-${at}`, "operation.tenant": `t${at}`, note }))),
    sent: request(`${product.otlpHttp}/v1/traces`, { method: "POST", headers }),
  }));
  for (const { body, sent } of sending) await new Promise((done) => sent.write(body.subarray(0, -9), done));
  const responses = await Promise.all(sending.map(({ body, sent }) => once(sent.end(body.subarray(-9)), "response")));
  expect(responses.map(([response]) => response.resume().statusCode)).toEqual(notes.map(() => 200));
  await product.settled();
  for (const [at, note] of notes.entries()) {
    const { operation, attempts } = await product.get(`/api/operations/turns-${at}`);
    const { spans } = await product.get(
      `/api/operations/turns-${at}/spans?attempt=${attempts[0].traceId}-${attempts[0].spanId}`,
    );
    expect([operation.tenant, spans[0].attributes.note === note]).toEqual([`t${at}`, true]);
  }
});

test("empty requests succeed", async () => {
  for (const body of [{}, Buffer.alloc(0)]) expect((await product.send(body)).status).toBe(200);
});

test("one bad span is a partial success, in both encodings", async () => {
  const spans = order("partial");
  spans[1].span.spanId = "ab";
  const errorMessage = expect.stringContaining('span "POST": invalid span id');
  expect(await (await product.send(toRequest(spans))).json()).toEqual({
    partialSuccess: { rejectedSpans: "1", errorMessage },
  });
  expect(readReceipt(await readBytes(await product.send(toProtobuf(spans))))).toEqual({ rejected: 1, errorMessage });
  await product.settled();
  expect((await product.get("/api/operations/partial")).operation.outcome).toBe("useful");
});

test("an undecodable body is a 400 with a Status that names the cause", async () => {
  const broken = await product.send(Buffer.from("not protobuf"));
  expect([broken.status, readCause(await readBytes(broken))]).toEqual([
    400,
    expect.stringContaining("not an OTLP protobuf request"),
  ]);
  const json = await product.send(Buffer.from('{"a": s3cret'), { "content-type": "application/json" });
  expect([json.status, await json.json()]).toEqual([400, { code: 3, message: "not valid JSON" }]);
  expect((await product.send(Buffer.from("plain"), { "content-encoding": "gzip" })).status).toBe(400);
});

test("a body over 64 MiB is a 413, whether declared, streamed or compressed", async () => {
  const large = Buffer.alloc(64 * 1024 * 1024 + 1);
  expect((await product.send(large)).status).toBe(413);
  expect((await product.send(gzipSync(large), { "content-encoding": "gzip" })).status).toBe(413);
  const streamed = request(`${product.otlpHttp}/v1/traces`, {
    method: "POST",
    headers: { "content-type": "application/json" },
  });
  streamed.write(large);
  expect((await once(streamed.end(), "response"))[0].resume().statusCode).toBe(413);
});

test("a wrong method, type, encoding or path gets a status that senders do not retry", async () => {
  expect((await fetch(`${product.otlpHttp}/v1/traces`)).status).toBe(405);
  expect((await product.send({}, { "content-type": "text/plain" })).status).toBe(415);
  expect((await product.send({}, { "content-encoding": "br" })).status).toBe(415);
  expect((await product.send({}, {}, "/")).status).toBe(404);
});

test("metrics and logs are declined with a count and a remedy", async () => {
  const metrics = {
    resourceMetrics: [
      { scopeMetrics: [{ metrics: [{ sum: { dataPoints: [{}, {}] } }, { gauge: { dataPoints: [{}] } }] }] },
    ],
  };
  expect((await (await product.send(metrics, {}, "/v1/metrics")).json()).partialSuccess).toEqual({
    rejectedDataPoints: "3",
    errorMessage: expect.stringContaining("OTEL_METRICS_EXPORTER=none"),
  });
  // Log records have the same field numbers as spans, so a trace request can stand in for a log request.
  expect(readReceipt(await readBytes(await product.send(toProtobuf(order("x")), {}, "/v1/logs"))).rejected).toBe(2);
});

describe("a web page", () => {
  test("can send spans only from a listed origin", async () => {
    const from = (origin) => fetch(`${product.otlpHttp}/v1/traces`, { method: "OPTIONS", headers: { origin } });
    const [listed, other] = [await from("https://shop.example"), await from("https://other.example")];
    expect([listed.status, listed.headers.get("access-control-allow-origin")]).toEqual([204, "https://shop.example"]);
    expect([other.status, other.headers.get("access-control-allow-origin")]).toEqual([403, null]);
    expect((await product.send({}, { origin: "https://other.example" })).status).toBe(403);
  });

  test("cannot reach either port under a name of its own", async () => {
    expect(await fetchStatus(`${product.dashboard}/api/health`, { host: "localhost:3000" })).toBe(200);
    for (const host of ["other.example", "127.0.0.1.other.example", "localhost.other.example:3000"]) {
      expect(await fetchStatus(`${product.dashboard}/api/health`, { host })).toBe(403);
      expect(
        await fetchStatus(`${product.otlpHttp}/v1/traces`, { host, "content-type": "application/json" }, "POST"),
      ).toBe(403);
    }
  });

  test("can link to the dashboard, and do nothing else with it", async () => {
    const url = `${product.dashboard}/api/health`;
    const crossSite = (mode, dest) =>
      fetchStatus(url, { "sec-fetch-site": "cross-site", "sec-fetch-mode": mode, "sec-fetch-dest": dest });
    expect([
      await crossSite("navigate", "document"),
      await crossSite("navigate", "iframe"),
      await crossSite("no-cors", "script"),
    ]).toEqual([200, 403, 403]);
    const origins = [product.dashboard, "http://127.0.0.1:1", "https://shop.example", "null"];
    expect(await Promise.all(origins.map((origin) => fetchStatus(url, { origin })))).toEqual([200, 403, 403, 403]);
  });
});

test("overload is a 503 with a retry delay, and what was acknowledged is all counted", async () => {
  const small = await new Product().start({ otlp: { maxBacklog: 1 } });
  onTestFinished(() => small.stop());
  const responses = await Promise.all(Array.from({ length: 50 }, (_, at) => small.send(toProtobuf(order(`o${at}`)))));
  const refused = responses.filter(({ status }) => status !== 200);
  expect(new Set(refused.map(({ status }) => status))).toEqual(new Set([503]));
  for (const { headers } of refused) expect(headers.get("retry-after")).toMatch(/^[1-3]$/);
  expect((await small.settled()).spans).toBe(2 * (responses.length - refused.length));
  await expect.poll(async () => (await small.send(toProtobuf(order("later")))).status).toBe(200);
});
