// Every place that shows a figure must show the same value for the same operations.
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { PROVISIONAL_MS } from "../../lib/queries/core/horizons";
import { startInbox } from "../support/inbox";
import { Product, run } from "../support/product";
import { charge, checkout, handled, publish, T0, toRequest, trace } from "../support/spans";

// Each try takes 10 ms of work.
const tryCharge = (t, how) => charge([t, t + 10], how, {}, [handled([t, t + 10], how)]);
const KINDS = {
  useful: (t) => [{}, [tryCharge(t, 200)]],
  failed: (t) => [{ $error: true }, [tryCharge(t, 500), tryCharge(t + 15, 500), tryCharge(t + 30, 500)]],
  pending: (t) => [{}, [publish([t, t + 10])]],
  superseded: (t) => [{ "operation.outcome": "superseded" }, [tryCharge(t, 200)]],
};

// Ten operations of each entry start, mixed evenly over ten seconds.
//
//   name      useful  failed  pending  superseded   useful share
//   checkout      20      10       20          10   20 / 30
//   refund        10       0       30           0   10 / 10
//   all           30      10       50          10   30 / 40
//
// The 100 steps take 120 attempts, of which 20 are retries. At payments, 50 steps take 70 attempts.
// The failed and superseded operations waste 400 ms: a third of all 1,200 ms of work, and 4/7 of the work at payments.
const MIX = [
  ...["useful", "useful", "failed", "pending", "pending", "superseded"].map((kind) => ["checkout", kind]),
  ...["useful", "pending", "pending", "pending"].map((kind) => ["refund", kind]),
];

const buildSpans = (start) =>
  Array.from({ length: 100 }, (_, at) => {
    const [name, kind] = MIX[at % MIX.length];
    const t = start - T0 + 100 * at;
    const [values, calls] = KINDS[kind](t + 1);
    return trace(checkout([t, t + 50], { "operation.id": `order-${at}`, "operation.name": name, ...values }, calls));
  }).flat();

const RULES = [
  { name: "share", measure: "usefulShare", below: "99%", over: "10m" },
  { name: "amplification", measure: "amplification", above: 1.1, over: "10m" },
  { name: "retries", measure: "retryRate", above: "5%", over: "10m" },
];

const product = new Product();
let start = 0;
let window = "";

beforeAll(async () => {
  await product.start();
  // The counters of /metrics cover only the operations that start after the server has.
  start = Math.ceil(Date.now() / 1000) * 1000;
  window = `from=${start}&to=${start + 10_000}`;
  await product.send(toRequest(buildSpans(start)));
  await product.settled();
  // Those counters also wait until no more spans are expected.
  await setTimeout(start + 11_000 + PROVISIONAL_MS - Date.now());
}, 120_000);
afterAll(() => product.stop());

/** Returns the text of a rendered page, with a bar after each table cell. */
async function readPage(path) {
  const html = await (await fetch(product.dashboard + path)).text();
  return html
    .replace(/<script.*?<\/script>/gs, "")
    .replace(/<\/t[dh]>/g, "|")
    .replace(/<[^>]*>/g, "");
}

test("the API gives the counts and the figures", async () => {
  expect(await product.get(`/api/summary?${window}`)).toMatchObject({
    demand: 100,
    outcomes: { useful: 30, failed: 10, pending: 50, superseded: 10 },
    attempts: 120,
    steps: 100,
    retries: 20,
    amplification: 1.2,
  });
  const { layers } = await product.get(`/api/layers?${window}`);
  expect(layers[0]).toMatchObject({ to: "payments", amplification: 1.4, workMs: 700, wastedMs: 400 });
});

test("goodput check agrees", async () => {
  const limits = "--min-useful-share 75% --max-amplification 1.2 --max-retry-rate 20% --json".split(" ");
  const { status, stdout } = await run(["check", "--data", product.data, ...limits]);
  const values = Object.fromEntries(JSON.parse(stdout).results.map(({ limit, value }) => [limit, value]));
  expect([status, values]).toEqual([0, { "min usefulShare": 0.75, "max amplification": 1.2, "max retryRate": 1 / 6 }]);
});

test("an alert agrees", async () => {
  const inbox = await startInbox();
  const channels = [{ type: "webhook", url: inbox.url }];
  const alerting = await new Product().start({
    alerts: { defaults: false, every: "100ms", digest: false, rules: RULES, channels },
  });
  onTestFinished(() => alerting.stop());
  await alerting.send(toRequest(buildSpans(Date.now() - 60_000)));
  await vi.waitFor(() => {
    const sentences = inbox.received.flatMap(({ body }) => body.alerts.map(({ sentence }) => sentence)).join("\n");
    expect(sentences).toContain("The useful share of operations is 75% over");
    expect(sentences).toContain("Amplification is 1.20× over");
    expect(sentences).toContain("The retry rate is 16.7% over");
  }, 30_000);
});

test("/metrics agrees", async () => {
  const add = (text, series) =>
    text
      .split("\n")
      .filter((line) => line.startsWith(`goodput_${series}`))
      .reduce((total, line) => total + Number(line.split(" ").at(-1)), 0);
  const text = await (await fetch(`${product.dashboard}/metrics`)).text();
  const judged = add(text, "operations_total") - add(text, 'operations_total{outcome="superseded"}');
  expect({
    usefulShare: add(text, "useful_total") / judged,
    pending: add(text, "pending_operations"),
    amplification: add(text, "attempts_total") / add(text, "steps_total"),
    retryRate: add(text, "retries_total") / add(text, "attempts_total"),
    wastedShare: add(text, "wasted_work_seconds_total") / add(text, "work_seconds_total"),
  }).toEqual({
    usefulShare: 0.75,
    pending: 50,
    amplification: 1.2,
    retryRate: 1 / 6,
    wastedShare: expect.closeTo(1 / 3),
  });
});

test("the overview agrees, in its headline, its tiles and each split", async () => {
  const page = await readPage(`/?${window}`);
  expect(page).toContain("A step takes 1.20 attempts and 75% of finished operations are useful");
  expect(page).toContain("50 operations are still queued");
  expect(page).toContain("1.20× amplification");
  expect(page).toContain("33.3% of work wasted");
  expect(page).toContain("checkout||60|80|1.33×|66.7%|refund||40|40|1.00×|100%|");
  expect(await readPage(`/?${window}&split=tenant`)).toContain("no tenant||100|120|1.20×|75%|");
  expect(await readPage(`/?${window}&split=layer`)).toContain("shop → payments||50|70|1.40×|75%|");
});

test("Compare agrees, in its sentence, its totals and each name", async () => {
  const page = await readPage(`/compare?${window}&baseFrom=${start}&baseTo=${start + 5000}`);
  expect(page).toContain(
    "In B, 75% of finished operations are useful at 1.20× amplification, against 75% at 1.20× in A. Still queued: 50 in B and 25 in A.",
  );
  for (const row of [
    "Still queued|25|50|Superseded|5|10|",
    "Useful|75%|75%|",
    "Work wasted|33.3%|33.3%|",
    "checkout|30 → 60|66.7% → 66.7%|1.33× → 1.33×|",
    "refund|20 → 40|100% → 100%|1.00× → 1.00×|",
  ])
    expect(page).toContain(row);
});

test("the pages of layers agree", async () => {
  expect(await readPage(`/layers?${window}`)).toContain("shop → payments|70|1.40×|1.40|20|");
  const page = await readPage(`/layers/detail?${window}&layer=shop>payments`);
  expect(page).toContain("Per step1.40×");
  expect(page).toContain("Work wasted57.1%");
});

test("goodput report agrees", async () => {
  const { stdout } = await run(["report", "--data", product.data]);
  expect(stdout).toContain("A step takes 1.20 attempts and 75% of finished operations are useful");
  expect(stdout).toContain("1.20× over 100 steps");
  expect(stdout).toContain("33.3% was wasted");
});
