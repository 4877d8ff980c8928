import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { toProtobuf } from "../../bench/encodings";
import { peakMegabytes } from "../../bench/measure";
import { inRequests, WORKLOADS } from "../../bench/workloads";
import { toHex } from "../../lib/spans/span";
import { Connection } from "../../lib/store/sqlite/connection";
import { readCountedSpanIds } from "../support/counted";
import { Product } from "../support/product";
import { Random } from "../support/random";

const onLinux = test.runIf(process.platform === "linux");
let product: Product;
beforeEach(async () => {
  product = await new Product().start();
});
afterEach(() => product.stop());

/** Each batch holds twelve whole operations. */
const buildBatches = (count, seed = 1) =>
  Array.from(inRequests(WORKLOADS.standard(new Random(seed), 96 * count), 96), (spans) => ({
    body: toProtobuf(spans),
    ids: spans.map(({ span }) => toHex(span.spanId)),
  }));

const sortedIds = (batches) => batches.flatMap(({ ids }) => ids).sort();

/**
 * Sends with four senders, which each stop at their first failure. Returns the acknowledged batches, and leaves the
 * rest in `waiting`.
 */
async function sendFrom(waiting, pauseMs = 0) {
  const acknowledged = [];
  const sender = async () => {
    for (let batch = waiting.shift(); batch; batch = waiting.shift()) {
      const response = await product.send(batch.body).catch(() => undefined);
      if (!response?.ok) return waiting.unshift(batch);
      acknowledged.push(batch);
      await setTimeout(pauseMs);
    }
  };
  await Promise.all([1, 2, 3, 4].map(sender));
  return acknowledged;
}

/**
 * Stops the server, and returns the id of every span that the ledger counts. A span that is counted twice appears
 * twice.
 */
async function stopAndListCountedIds() {
  await product.settled();
  await product.kill();
  return readCountedSpanIds({ data: product.data });
}

test("after twenty kills under load, with only the unacknowledged resent, every span counts once", async () => {
  const random = new Random(7);
  const batches = buildBatches(1000);
  const waiting = [...batches];
  for (let kill = 0; kill < 20; kill++) {
    const some = waiting.splice(0, 50);
    await Promise.all([sendFrom(some, 25), setTimeout(40 + random.below(300)).then(() => product.kill("SIGKILL"))]);
    waiting.unshift(...some);
    await product.start();
  }
  expect(waiting.length).toBeLessThan(batches.length);
  await sendFrom(waiting);
  await product.settled();
  expect(await product.get("/api/summary")).toMatchObject({ demand: 12_000, outcomes: { useful: 12_000 } });
  expect(await stopAndListCountedIds()).toEqual(sortedIds(batches));
}, 180_000);

test("on SIGTERM, the stored requests are exactly those that were acknowledged", async () => {
  const [acknowledged, status] = await Promise.all([
    sendFrom(buildBatches(500)),
    setTimeout(250).then(() => product.kill()),
  ]);
  expect([status, acknowledged.length > 0]).toEqual([0, true]);
  await product.start();
  expect(await stopAndListCountedIds()).toEqual(sortedIds(acknowledged));
});

test("the server keeps running after the reader of its log has gone", async () => {
  product.child.stderr.destroy();
  // Next logs an error for each of these requests.
  for (let times = 0; times < 5; times++) {
    const signal = AbortSignal.timeout(10_000);
    const response = await fetch(product.dashboard, { method: "POST", headers: { "next-action": "none" }, signal });
    expect([response.status, await response.text()]).toEqual([400, expect.any(String)]);
  }
  const batches = buildBatches(5);
  await sendFrom([...batches]);
  expect(await stopAndListCountedIds()).toEqual(sortedIds(batches));
});

onLinux("while no file can grow, senders are told to retry and the dashboard says why; then it recovers", async () => {
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", String(product.child.pid), `--fsize=${bytes}:`]);
  const batches = buildBatches(60);
  const waiting = [...batches];
  await sendFrom(waiting.splice(0, 20));
  limitFiles(4096);

  const refusal = await product.send(waiting[0].body);
  expect([refusal.status, refusal.headers.has("retry-after")]).toEqual([503, true]);
  await vi.waitFor(async () => expect((await product.get("/api/health")).status).toBe("failing"), 5000);
  expect(await (await fetch(product.dashboard)).text()).toContain("cannot write to its store");

  limitFiles("unlimited");
  await sendFrom(waiting);
  expect(await stopAndListCountedIds()).toEqual(sortedIds(batches));
});

test("a flood gets only 200 and 503, the dashboard answers meanwhile, and just what was acknowledged counts", async () => {
  await product.start({ otlp: { maxBacklog: 2000 } });
  const batches = buildBatches(1200);
  const queue = batches.values();
  const acknowledged = [];
  const statuses = new Set();
  const sender = async () => {
    for (const batch of queue) {
      const { status } = await product.send(batch.body);
      statuses.add(status);
      if (status === 200) acknowledged.push(batch);
      if (acknowledged.length % 50 === 0) await product.get("/api/summary");
    }
  };
  await Promise.all(Array.from({ length: 64 }, sender));
  expect(statuses).toEqual(new Set([200, 503]));
  expect(await stopAndListCountedIds()).toEqual(sortedIds(acknowledged));
});

test("a block that cannot be read is set aside and reported, and those after it are counted", async () => {
  const [before, after] = buildBatches(2);
  await product.send(before.body);
  await product.kill();
  new Connection(join(product.data, "journal.db")).exec(
    "INSERT INTO Block SELECT position + 5, 5, firstStart, lastEnd, receivedAt, x'ffffffff', x'' FROM Block",
  );
  await product.start();
  await product.send(after.body);
  expect(await product.settled()).toMatchObject({ status: "ok", spans: 192, setAside: 5 });
  expect(product.log).toContain("block 101 of the journal could not be counted");
  expect(await stopAndListCountedIds()).toEqual(sortedIds([before, after]));
});

onLinux("compression bombs, many at once, are refused within bounded memory", async () => {
  const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(10_000_000))));
  const answers = await Promise.all(
    Array.from({ length: 12 }, () => product.send(bomb, { "content-encoding": "gzip" })),
  );
  for (const { status } of answers) expect([413, 503]).toContain(status);
  expect(peakMegabytes(product)).toBeLessThan(800);
  expect((await product.send(buildBatches(1)[0].body)).status).toBe(200);
});
