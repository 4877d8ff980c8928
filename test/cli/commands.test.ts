import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { FREE_PORTS, Product, run } from "../support/product";
import { charge, checkout, requestOf, trace } from "../support/spans";

let product: Product;
beforeEach(() => {
  product = new Product();
});
afterEach(() => product.stop());

const line = (id) =>
  JSON.stringify(
    requestOf(trace(checkout([0, 50], { "operation.id": id }, [charge([1, 9], 503), charge([20, 30], 200)]))),
  );
function fileOf(name, content) {
  writeFileSync(join(product.scratch, name), content);
  return join(product.scratch, name);
}

test("report accounts for files, and counts one that is given twice once", async () => {
  const lines = `${line("a")}\r\n\r\n${line("b")}\r\n`;
  const { status, stdout } = await run(
    ["report", fileOf("a.jsonl", `\uFEFF${lines}`), fileOf("a.gz", gzipSync(lines))],
    { GOODPUT_JSON: "1" },
  );
  expect([status, JSON.parse(stdout)]).toMatchObject([
    0,
    { summary: { demand: 2, attempts: 4, steps: 2 }, layers: [{ from: "shop", to: "payments" }] },
  ]);
});

test("report names a broken record by file and line, keeps the rest, and fails", async () => {
  const file = fileOf("a.jsonl", `${line("a")}\n{"resourceSpans": [\n${line("b")}\n`);
  const { status, stdout, stderr } = await run(["report", file], { GOODPUT_JSON: "false" });
  expect([status, stderr]).toEqual([1, expect.stringContaining(`${file}:2: skipped: not valid JSON`)]);
  expect(stdout).toContain("Demand 2: 2 useful");
});

test("import works with no server, and then through one", async () => {
  expect((await run(["import", fileOf("a.json", line("a")), "--data", product.data])).status).toBe(0);
  await product.start();
  expect((await run(["import", fileOf("b.json", line("b"))], { GOODPUT_DATA: product.data })).status).toBe(0);
  expect(await product.get("/api/summary")).toMatchObject({ demand: 2, attempts: 4 });
});

test.each([
  [["serve", "--host", "0.0.0.0"], "loopback only"],
  [["--port", "eighty"], "A port is a number"],
  [["--prot", "1"], "Did you mean --port?"],
  [["report"], "missing required argument"],
])("%j is a wrong call", async (args, cause) => {
  expect(await run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});

test.each(["--port", "--otlp-http-port", "--otlp-grpc-port"])("a taken port names %s", async (flag) => {
  const holder = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => holder.close());
  await once(holder, "listening");
  const { port } = holder.address();
  const { status, stderr } = await run(["--data", product.data, ...FREE_PORTS, flag, String(port)]);
  expect([status, stderr]).toEqual([
    1,
    `goodput: cannot listen on 127.0.0.1:${port}: it is in use. Choose another port with ${flag}.\n`,
  ]);
});

test("a mistake in the configuration stops start-up", async () => {
  const { status, stderr } = await run([
    "--data",
    product.data,
    ...FREE_PORTS,
    "--config",
    fileOf("c.yaml", "cost:\n  rate: []\n"),
  ]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("cost.rate: there is no such key")]);
});
