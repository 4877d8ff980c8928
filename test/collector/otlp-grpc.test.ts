import { Client, compressionAlgorithms, credentials, status } from "@grpc/grpc-js";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { toProtobuf } from "../support/ledger";
import { Product } from "../support/product";
import { readReceipt } from "../support/replies";
import { checkout, trace } from "../support/spans";

const TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const product = new Product();
beforeAll(() => product.start());
afterAll(() => product.stop());

function connect({ otlpGrpc }, compression = "identity") {
  const client = new Client(new URL(otlpGrpc).host, credentials.createInsecure(), {
    "grpc.default_compression_algorithm": compressionAlgorithms[compression],
    "grpc.enable_http_proxy": 0,
  });
  onTestFinished(() => client.close());
  const identity = (bytes) => bytes;
  return (body, path = TRACES) =>
    new Promise((resolve) =>
      client.makeUnaryRequest(path, identity, identity, body, (error, reply) => resolve(error ?? reply)),
    );
}

const order = (id, values) => toProtobuf(trace(checkout([0, 9], { "operation.id": id, ...values })));

test.each(["identity", "gzip"])("a %s request above gRPC's usual 4 MiB is counted", async (compression) => {
  expect(await connect(product, compression)(order(compression, { padding: "x".repeat(5_000_000) }))).toHaveLength(0);
  await product.settled();
  expect((await product.get(`/api/operations/${compression}`)).operation.outcome).toBe("useful");
});

test("a bad span is a partial success, and an undecodable or oversized request is final", async () => {
  const send = connect(product, "gzip");
  expect(readReceipt(await send(order("bad", { $id: "ab" })))).toMatchObject({ rejected: 1 });
  expect((await send(Buffer.from("not protobuf"))).code).toBe(status.INVALID_ARGUMENT);
  const oversized = await send(Buffer.alloc(64 * 1024 * 1024 + 1));
  expect([oversized.code, oversized.metadata.get("grpc-status-details-bin")]).toEqual([status.RESOURCE_EXHAUSTED, []]);
});

test("logs are declined without an error", async () => {
  const reply = await connect(product)(order("x"), "/opentelemetry.proto.collector.logs.v1.LogsService/Export");
  expect(readReceipt(reply)).toEqual({ rejected: 1, errorMessage: expect.stringContaining("traces only") });
});

test("a call that has ended no longer counts towards the limit on calls, even if it failed", async () => {
  const send = connect(product);
  for (let call = 0; call < 600; call++) await send(Buffer.from(call % 2 ? "" : "not protobuf"));
  expect(await send(order("room"))).toHaveLength(0);
});

test("overload is UNAVAILABLE with a retry delay", async () => {
  const small = await new Product().start({ otlp: { maxBacklog: 1 } });
  onTestFinished(() => small.stop());
  const send = connect(small);
  const refused = (await Promise.all(Array.from({ length: 400 }, (_, at) => send(order(`o${at}`))))).filter(
    (reply) => reply instanceof Error,
  );
  expect(new Set(refused.map(({ code }) => code))).toEqual(new Set([status.UNAVAILABLE]));
  for (const { metadata } of refused)
    expect(metadata.get("grpc-status-details-bin")[0].includes("google.rpc.RetryInfo")).toBe(true);
  expect((await small.settled()).spans).toBe(400 - refused.length);
});
