import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { FREE_PORTS, Product, run } from "../support/product";
import { charge, checkout, T0, toRequest, trace } from "../support/spans";

let product: Product;
beforeEach(() => {
  product = new Product();
});
afterEach(() => product.stop());

const makeTraceLine = (id) =>
  JSON.stringify(
    toRequest(trace(checkout([0, 50], { "operation.id": id }, [charge([1, 9], 503), charge([20, 30], 200)]))),
  );
function writeScratchFile(name, content) {
  writeFileSync(join(product.scratch, name), content);
  return join(product.scratch, name);
}

test("report reads files, and counts spans only once if two files hold them", async () => {
  const lines = `${makeTraceLine("a")}\r\n\r\n${makeTraceLine("b")}\r\n`;
  const { status, stdout } = await run(
    ["report", writeScratchFile("a.jsonl", `\uFEFF${lines}`), writeScratchFile("a.gz", gzipSync(lines))],
    { GOODPUT_JSON: "1" },
  );
  expect([status, JSON.parse(stdout)]).toMatchObject([
    0,
    { summary: { demand: 2, attempts: 4, steps: 2 }, layers: [{ from: "shop", to: "payments" }] },
  ]);
});

test("report names a broken record by file and line, keeps the rest, and fails", async () => {
  const file = writeScratchFile("a.jsonl", `${makeTraceLine("a")}\n{"resourceSpans": [\n${makeTraceLine("b")}\n`);
  const { status, stdout, stderr } = await run(["report", file], { GOODPUT_JSON: "false" });
  expect([status, stderr]).toEqual([1, expect.stringContaining(`${file}:2: skipped: not valid JSON`)]);
  expect(stdout).toMatch(/Demand +2: 2 useful/);
});

test("import works with no server, and then through a running server", async () => {
  expect((await run(["import", writeScratchFile("a.json", makeTraceLine("a")), "--data", product.data])).status).toBe(
    0,
  );
  await product.start();
  expect(
    (await run(["import", writeScratchFile("b.json", makeTraceLine("b"))], { GOODPUT_DATA: product.data })).status,
  ).toBe(0);
  expect(await product.get("/api/summary")).toMatchObject({ demand: 2, attempts: 4 });
});

test.each([
  [["--prot", "1"], "Did you mean --port?"],
  [["improt"], "Did you mean import?"],
  [["--role", "collector"], "--role needs --database"],
  [["--port", "eighty"], "A port is a number"],
  [["report"], "Name some trace files"],
])("%j is a usage error, with exit status 2", async (args, cause) => {
  expect(await run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});

test.each(["--port", "--otlp-http-port", "--otlp-grpc-port"])(
  "the error for a port that is in use names %s",
  async (flag) => {
    const holder = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => holder.close());
    await once(holder, "listening");
    const { port } = holder.address();
    const { status, stderr } = await run(["--data", product.data, ...FREE_PORTS, flag, String(port)]);
    expect([status, stderr]).toEqual([
      1,
      `goodput: cannot listen on 127.0.0.1:${port}: it is in use. Choose another port with ${flag}.\n`,
    ]);
  },
);

test("a mistake in the configuration stops start-up", async () => {
  const { status, stderr } = await run([
    "--data",
    product.data,
    ...FREE_PORTS,
    "--config",
    writeScratchFile("c.yaml", "cost:\n  rate: []\n"),
  ]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("cost.rate: there is no such key")]);
});

test("import reads standard input, and says where to look", async () => {
  await product.start();
  const { status, stdout } = await run(["import", "-", "--data", product.data], {}, gzipSync(makeTraceLine("a")));
  expect([status, stdout]).toEqual([
    0,
    expect.stringContaining(`Open ${product.dashboard}/?from=${T0}&to=${T0 + 1000}`),
  ]);
});

test("a file that is missing or holds no spans is named, and the others are read", async () => {
  const { status, stdout, stderr } = await run([
    "report",
    join(product.scratch, "none"),
    writeScratchFile("empty", ""),
    writeScratchFile("a", makeTraceLine("a")),
  ]);
  expect([status, stderr, stdout]).toEqual([
    1,
    expect.stringMatching(
      /none: skipped: there is no such file\n.*empty: skipped: it holds no spans or dead letters\n$/,
    ),
    expect.stringMatching(/Demand +1:/),
  ]);
});

test("rebuild applies a changed mapping to stored spans, with or without a server", async () => {
  const rebuild = (config) =>
    run(["rebuild", "--data", product.data, "--config", writeScratchFile("new.yaml", config)]);
  await product.start();
  await run([
    "import",
    writeScratchFile("a.json", `${makeTraceLine("a")}\n${makeTraceLine("b")}`),
    "--data",
    product.data,
  ]);

  expect((await rebuild("attributes: { operation.tenant: peer.service }")).status).toBe(0);
  expect((await product.get("/api/summary?tenant=payments")).demand).toBe(2);
  expect((await product.send(JSON.parse(makeTraceLine("c")))).status).toBe(200);
  await product.settled();
  expect((await product.get("/api/summary?tenant=payments")).demand).toBe(3);

  expect(await product.kill()).toBe(0);
  expect((await rebuild("ignore: [{ to: payments }]")).status).toBe(0);
  await product.start({ ignore: [{ to: "payments" }] });
  expect([(await product.get("/api/health")).backlog, (await product.get("/api/summary")).attempts]).toEqual([0, 3]);
  expect(readdirSync(product.data).filter((name) => /^ledger.*db$/.test(name))).toHaveLength(1);
});
