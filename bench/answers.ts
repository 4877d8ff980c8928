import { setTimeout } from "node:timers/promises";
import { sum } from "../lib/collections";
import type { Health } from "../lib/queries/core/health";
import type { Product } from "../test/support/product";
import { Random } from "../test/support/random";
import { toProtobuf } from "./encodings";
import { type BenchOptions, expectSpans, peakMegabytes, percentile, perSecond, timeInMs, withProduct } from "./measure";
import { overHttp, sendAll } from "./send";
import { type BenchSpan, makeTrace } from "./traffic";
import { generateOrders, inRequests, SPANS_PER_REQUEST, WORKLOADS } from "./workloads";

const WEEK = 7 * 24 * 3600_000;
const MIX = { names: 200, tenants: 1000, retried: 0.1 };
const LIVE_RATE = 20_000;
const LIVE_SECONDS = 20;
const ROUNDS = 4;

/**
 * Sends requests at a steady rate. Returns, for each request, the milliseconds from its acknowledgement until its spans
 * were visible. `stored` is the number of spans that the server already has.
 */
export async function sendLive(product: Product, requests: Buffer[], stored: number): Promise<number[]> {
  const transport = overHttp(`${product.otlpHttp}/v1/traces`);
  const acknowledged: number[] = [];
  const delays: number[] = [];
  const watching = (async () => {
    while (delays.length < requests.length) {
      const visible = Math.ceil(((await product.get<Health>("/api/health")).spans - stored) / SPANS_PER_REQUEST);
      for (const at of acknowledged.slice(delays.length, visible)) delays.push(performance.now() - at);
      await setTimeout(20);
    }
  })();
  const began = performance.now();
  for (const [at, body] of requests.entries()) {
    await setTimeout(Math.max(0, began + (1000 * at * SPANS_PER_REQUEST) / LIVE_RATE - performance.now()));
    if (!(await transport.send(body))) throw new Error("the steady load was refused");
    acknowledged.push(performance.now());
  }
  await watching.finally(transport.close);
  return delays;
}

/**
 * Compares the ingest rate of a full store with that of an empty store. The stores take turns, so that a drift in the
 * machine's speed affects both. The first round is a warm-up and is not counted.
 */
async function compareIngest(full: Product, empty: Product, random: Random, spans: number): Promise<void> {
  const [fullMs, emptyMs]: [number[], number[]] = [[], []];
  for (let round = 0; round <= ROUNDS; round++) {
    const burst = Array.from(inRequests(WORKLOADS.standard(random, spans)), toProtobuf);
    for (const target of round % 2 ? [full, empty] : [empty, full]) {
      const total = (await target.settled()).spans + spans;
      const send = () =>
        sendAll(overHttp(`${target.otlpHttp}/v1/traces`), burst).then(() => expectSpans(target, total));
      const ms = await timeInMs(send);
      if (round > 0) (target === full ? fullMs : emptyMs).push(ms);
    }
  }
  const formatSpanRate = (ms: number[]): string => perSecond(ROUNDS * spans, sum(ms));
  const share = Math.round((100 * sum(emptyMs)) / sum(fullMs));
  console.log(
    `then ${formatSpanRate(fullMs)} spans/s in ${peakMegabytes(full)} MB: ${share}% of ${formatSpanRate(emptyMs)} when empty`,
  );
}

/** Times queries about random windows of a stored week, while more spans arrive. */
export async function answers({ spans, seed }: BenchOptions): Promise<void> {
  const random = new Random(seed);
  const now = Date.now();
  const ids: string[] = [];
  function* generateWeek(): Iterable<BenchSpan> {
    for (const order of generateOrders(random, spans / 8, { ...MIX, from: now - WEEK, to: now })) {
      if (random.chance(8000 / spans)) ids.push(order.id as string);
      yield* makeTrace(random, order);
    }
  }
  function* encodeWeek(): Iterable<Buffer> {
    for (const batch of inRequests(generateWeek())) yield toProtobuf(batch);
  }
  const pickSelection = (): { from: number; length: number; query: string } => {
    const length = Math.round(60_000 * (WEEK / 60_000) ** random.next());
    const from = Math.round(now - length - random.next() * (WEEK - length));
    const filter = random.pick([
      "",
      `&name=checkout${random.below(MIX.names)}`,
      `&tenant=tenant${random.below(MIX.tenants)}`,
    ]);
    return { from, length, query: `from=${from}&to=${from + length}${filter}` };
  };
  const queries: Record<string, () => string> = {
    summary: () => `/api/summary?${pickSelection().query}`,
    series: () => {
      const { length, query } = pickSelection();
      return `/api/series?${query}&step=${[1000, 10_000, 60_000, 600_000, 3600_000].find((step) => length / step < 200)}`;
    },
    layers: () => `/api/layers?${pickSelection().query}`,
    operations: () => `/api/operations?${pickSelection().query}`,
    findings: () => `/api/findings?${pickSelection().query}`,
    "by id": () => `/api/operations/${random.pick(ids)}`,
  };

  await withProduct(async (product) => {
    await sendAll(overHttp(`${product.otlpHttp}/v1/traces`), encodeWeek());
    await expectSpans(product, spans);
    const live = Array.from(inRequests(WORKLOADS.standard(random, LIVE_RATE * LIVE_SECONDS)), toProtobuf);
    for (const buildPath of Object.values(queries)) await product.get(buildPath());

    const times = new Map(Object.keys(queries).map((name) => [name, [] as number[]]));
    let sending = true;
    const delays = sendLive(product, live, spans).finally(() => {
      sending = false;
    });
    while (sending) {
      for (const [name, buildPath] of Object.entries(queries))
        times.get(name)?.push(await timeInMs(() => product.get(buildPath())));
    }
    times.set("acknowledged to visible", await delays);
    const toRow = (ms: number[]): object => ({
      count: ms.length,
      "p50 ms": percentile(ms, 0.5),
      "p95 ms": percentile(ms, 0.95),
      "p99 ms": percentile(ms, 0.99),
    });
    console.table(Object.fromEntries(Array.from(times, ([name, ms]) => [name, toRow(ms)])));
    for (const [what, path] of Object.entries({
      "findings over a day": `/api/findings?from=${now - WEEK / 7}`,
      "the overview of a day": `/?from=${now - WEEK / 7}`,
      "the overview": "/",
      metrics: "/metrics",
    })) {
      const all: number[] = [];
      while (all.length < 9) all.push(await timeInMs(async () => (await fetch(product.dashboard + path)).text()));
      console.log(`${what}: ${percentile(all, 0.5)} ms`);
    }
    const whole = `from=${now - WEEK}&to=${now}`;
    for (const filter of [
      "name=checkout1&tenant=tenant1",
      "environment=production&tenant=tenant2",
      "environment=production&name=checkout2",
      "layer=shop>orders&name=checkout3",
    ])
      console.log(
        `a week of ${filter}: ${Math.round(await timeInMs(() => product.get(`/api/summary?${whole}&${filter}`)))} ms`,
      );
    console.log(
      `a span id that is nowhere: ${Math.round(await timeInMs(() => product.get("/api/search?q=0123456789abcdef")))} ms`,
    );
    console.log(`peak ${peakMegabytes(product)} MB`);

    await product.kill();
    console.log(`ready again in ${Math.round(await timeInMs(() => product.start()))} ms`);
    await withProduct((empty) => compareIngest(product, empty, random, spans / 40));
  });
}
