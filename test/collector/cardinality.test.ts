import { expect, onTestFinished, test } from "vitest";
import { overHttp, sendAll } from "../../bench/send";
import { KINDS, variedRequests } from "../../bench/varied";
import { sum } from "../../lib/collections";
import { toProtobuf } from "../support/ledger";
import { Product, run } from "../support/product";
import { T0 } from "../support/spans";
import { END, order, traffic } from "../support/traffic";

const CALLS = 100_000;
const LONG_TIMEOUT = { timeout: 600_000 };
const LARGEST_PAGE = 1_000_000;

async function startFlooded(options) {
  const product = await new Product(["--max-old-space-size=1024"]).start({
    alerts: { every: "1s", digest: false, rules: [{ name: "storm", finding: ["retry_storm"], for: "0s" }] },
  });
  onTestFinished(() => product.stop());
  const to = Date.now();
  const requests = variedRequests({ kinds: KINDS, calls: CALLS, from: to - END, to, ...options });
  await sendAll(overHttp(`${product.otlpHttp}/v1/traces`), requests);
  await product.settled(200);
  return product;
}

/** If a part of a page fails after the status was sent, the only sign is an error digest in the body. */
async function expectSmall(product, paths) {
  for (const path of paths) {
    const response = await fetch(product.dashboard + path);
    const text = await response.text();
    expect([path, response.status, text.length < LARGEST_PAGE, text.includes('"digest\\":\\"')]).toEqual([
      path,
      200,
      true,
      false,
    ]);
  }
}

test(
  "with 100,000 of everything in a 1 GB heap, a storm is alerted on and every answer is exact",
  LONG_TIMEOUT,
  async () => {
    const product = await startFlooded();
    // The storm ends in the future, so that it is still going on when a slow machine evaluates the alert.
    const from = Date.now() - T0 - 40_000;
    const storm = traffic((at) => order(at, [500, 500, 200]), { from, to: from + 100_000, rateAt: () => 3 });
    const orders = new Set(storm.map(({ span }) => span.traceId)).size;
    await product.send(toProtobuf(storm));
    await expect
      .poll(async () => (await product.get("/api/alerts")).alerts, { timeout: 90_000, interval: 500 })
      .toContainEqual(expect.objectContaining({ rule: "storm", layer: "shop>payments" }));
    expect(product.log).not.toContain("goodput:");

    await product.start();
    await product.settled();
    const attempts = CALLS + 3 * orders;
    expect(await product.get("/api/summary")).toMatchObject({ demand: CALLS + orders, attempts });
    const { layers, other } = await product.get("/api/layers");
    expect([layers[0].to, layers.length + other.layers]).toEqual(["payments", CALLS + 1]);
    expect(sum([...layers, other].map((each) => each.attempts))).toBe(attempts);
    expect((await product.get("/api/breakdown?by=tenant")).other).toMatchObject({
      values: CALLS - 19,
      demand: CALLS - 19,
    });
    expect((await product.get("/api/summary?layer=service-99999>host-99999")).attempts).toBe(1);
    const pages = [
      "/",
      "/layers",
      "/layers/detail?layer=shop>payments",
      "/compare",
      "/what-if",
      "/coverage",
      "/operations",
    ];
    await expectSmall(product, [...pages, "/metrics"]);
    const report = await run(["report", "--data", product.data]);
    expect(report.stdout).toMatch(/Retry storm at shop → payments.*99,951 other layers/s);
    expect(product.log).not.toContain("goodput:");
  },
);

test("with 100,000 of everything in one operation, every answer is exact", LONG_TIMEOUT, async () => {
  const product = await startFlooded({ oneOperation: true });
  expect(await product.get("/api/summary")).toMatchObject({ demand: 1, attempts: CALLS });
  expect((await product.get("/api/layers")).other).toMatchObject({ layers: CALLS - 500, attempts: CALLS - 500 });
  expect((await product.get("/api/operations")).operations[0].policy).toMatch(/^(?:\S+ \+ ){20}more$/);
  await expectSmall(product, ["/", "/layers", "/operations", "/metrics"]);
  expect(product.log).not.toContain("goodput:");
});
