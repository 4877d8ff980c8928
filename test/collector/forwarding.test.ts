// Forwarding in the built product. The destination is a second Goodput wherever gRPC, TLS or a token is needed.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startBackend } from "../support/forwarding";
import { toProtobuf } from "../support/ledger";
import { FREE_PORTS, Product, run } from "../support/product";
import { readReceipt } from "../support/replies";
import { startSecured } from "../support/signed";
import { charge, checkout, trace } from "../support/spans";

const order = (id) => toProtobuf(trace(checkout([0, 9], { "operation.id": id }, [charge([1, 8], 200)])));
const waitFor = (check) => vi.waitFor(check, { timeout: 40_000, interval: 100 });
const readState = async (product) => (await product.get("/api/forwarding")).destinations;
const doctor = (product) =>
  run(["doctor", "--data", product.data, "--config", join(product.scratch, "config.json"), ...FREE_PORTS]);

function start(config, command) {
  const product = new Product();
  onTestFinished(() => product.stop());
  return product.start(config, command);
}

test("an outage and a kill -9 lose nothing, hold up no other destination, and show in doctor and /metrics", async () => {
  const [down, up] = [await startBackend(), await startBackend()];
  down.answer = () => [503];
  const config = {
    forward: [
      { name: "down", url: down.url },
      { name: "up", url: `${up.url}/otlp/v1/traces/` },
    ],
  };
  const product = await start(config);
  for (let at = 0; at < 20; at++) expect((await product.send(order(`order-${at}`))).status).toBe(200);
  await waitFor(async () =>
    expect(await readState(product)).toMatchObject([{ failure: {}, waiting: 40 }, { counts: { sent: 40 } }]),
  );
  expect(up.requests[0].url).toBe("/otlp/v1/traces");
  const metrics = await (await fetch(`${product.dashboard}/metrics`)).text();
  expect(metrics).toContain('goodput_forward_failing{destination="down"} 1');
  expect(metrics).toContain('goodput_forward_spans_total{destination="up",result="sent"} 40');
  const { status, stdout } = await doctor(product);
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(
      /FAILED +Destination down.*503.*ok +Destination up.*FAILED +Forwarding: down: It has failed/s,
    ),
  ]);

  await product.send(order("last"));
  await product.kill("SIGKILL");
  down.answer = () => [200];
  await product.start(config);
  for (const { spans } of [down, up])
    await waitFor(() => expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(42));
  await waitFor(async () => expect((await readState(product))[0]).toMatchObject({ failure: null, waiting: 0 }));
  expect(down.spans).toHaveLength(42);
});

test("spans reach a destination over TLS with a token, by HTTP and by gRPC, and wait while either is wrong", async () => {
  const { scratch } = await start();
  const [cert, key] = [join(scratch, "cert.pem"), join(scratch, "key.pem")];
  const subject = "-subj /CN=localhost -addext subjectAltName=DNS:localhost".split(" ");
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject], {
    stdio: "ignore",
  });
  const { product: store, ingest } = await startSecured({}, "--tls-cert", cert, "--tls-key", key);
  const forward = Object.entries({ "http/protobuf": store.otlpHttp, grpc: store.otlpGrpc }).flatMap(
    ([protocol, address]) => {
      const right = {
        protocol,
        url: address.replace("127.0.0.1", "localhost"),
        tls: { caFile: cert },
        headers: { Authorization: `Bearer ${ingest}` },
      };
      return [
        { ...right, name: protocol },
        { ...right, name: `${protocol} with no token`, headers: {} },
        { ...right, name: `${protocol} with no trust`, tls: undefined },
      ];
    },
  );
  const product = await start({ forward });
  await product.send(order("a"));
  const waiting = (cause) => ({
    waiting: 2,
    counts: { rejected: 0 },
    failure: { cause: expect.stringMatching(cause) },
  });
  const expected = [{ counts: { sent: 2 } }, waiting(/send an ingest token/), waiting(/self.signed/)];
  await waitFor(async () => expect(await readState(product)).toMatchObject([...expected, ...expected]));
});

test("Goodput refuses the spans that it forwards to itself", async () => {
  const product = await start();
  const ports = [
    ["--otlp-http-port", product.otlpHttp],
    ["--otlp-grpc-port", product.otlpGrpc],
  ].flatMap(([flag, url]) => [flag, new URL(url).port]);
  const forward = [{ url: product.otlpHttp }, { url: product.otlpGrpc, protocol: "grpc" }];
  await product.start({ forward }, ["serve", "--data", product.data, ...ports]);
  await product.send(order("a"));
  const refused = { waiting: 2, failure: { cause: expect.stringContaining("this address is Goodput itself") } };
  await waitFor(async () => expect(await readState(product)).toMatchObject([refused, refused]));
});

test("metrics and logs pass through only to a destination that takes them, and the sender gets its answer", async () => {
  const backend = await startBackend();
  const product = await start({ forward: [{ url: backend.url, signals: ["metrics"] }] });
  const body = order("any bytes");
  const readAnswer = async (path) => readReceipt(Buffer.from(await (await product.send(body, {}, path)).arrayBuffer()));
  expect(await readAnswer("/v1/metrics")).toEqual({ rejected: 0, errorMessage: "" });
  expect(await readAnswer("/v1/logs")).toMatchObject({
    rejected: 2,
    errorMessage: expect.stringContaining("add logs to the signals"),
  });
  await product.send({ resourceMetrics: [] }, {}, "/v1/metrics");
  await product.send(body);
  expect(backend.requests).toMatchObject([
    { url: "/v1/metrics", body: Buffer.from(body) },
    { headers: { "content-type": "application/json" }, body: Buffer.from('{"resourceMetrics":[]}') },
  ]);
  backend.answer = () => [429, { "retry-after": "20" }];
  const { status, headers } = await product.send(body, {}, "/v1/metrics");
  expect([status, Number(headers.get("retry-after")) >= 20]).toEqual([503, true]);
});

test.each([
  [{ url: "tempo:4317" }, "forward[0].url: expected an address such as http://tempo:4318"],
  [{ url: "http://127.0.0.1:1", sample: { rest: 5 } }, "forward[0].sample.rest: expected a percentage from 0% to 100%"],
  [{ url: "http://127.0.0.1:1", tls: {} }, "with tls, it must begin with https"],
  [
    { url: "https://127.0.0.1:1", tls: { caFile: "missing.pem" } },
    "cannot use the TLS files of the destination 127.0.0.1:1",
  ],
])("a mistake in a destination stops the start: %j", async (destination, message) => {
  await expect(start({ forward: [destination] })).rejects.toThrow(message);
});
