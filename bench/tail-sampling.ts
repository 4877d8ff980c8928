// Compares sampling by operation with the Collector's tail_sampling processor, on the same spans.
import { setTimeout } from "node:timers/promises";
import { sum } from "../lib/collections";
import { formatShare } from "../lib/format";
import { Backend, decodeSpans } from "../test/support/backend";
import { buildCollector, startCollector } from "../test/support/collector";
import { Product } from "../test/support/product";
import { type BenchOptions, peakMegabytes } from "./measure";
import { LONGEST_BACKOFF_MS, type Order, SLOW_MS, sendOrders, TROUBLES } from "./sampling-traffic";

/** Goodput gets the smaller share of the rest, which pays for the further traces of bad operations. */
const REST_PERCENT = { goodput: 3, collector: 5 };
const DEFAULT_WAIT_MS = 30_000;

type Contender = Pick<Product, "child"> & { url: string; stop(): Promise<void> };

async function startGoodput(backend: string): Promise<Contender> {
  const product = await new Product().start({
    forward: [{ url: backend, sample: { rest: `${REST_PERCENT.goodput}%` } }],
  });
  return { url: product.otlpHttp, child: product.child, stop: () => product.stop() };
}

async function startTailSampler(backend: string, waitMs: number): Promise<Contender> {
  const policies = [
    { name: "errors", type: "status_code", status_code: { status_codes: ["ERROR"] } },
    { name: "slow", type: "latency", latency: { threshold_ms: SLOW_MS / 2 } },
    { name: "rest", type: "probabilistic", probabilistic: { sampling_percentage: REST_PERCENT.collector } },
  ];
  const { urls, child, stop } = await startCollector({
    receivers: { otlp: { protocols: { http: {} } } },
    processors: {
      tail_sampling: {
        decision_wait: `${waitMs}ms`,
        ...(waitMs > DEFAULT_WAIT_MS && { num_traces: 200_000 }),
        policies,
      },
    },
    exporters: { otlp_http: { endpoint: backend } },
    service: {
      pipelines: { traces: { receivers: ["otlp"], processors: ["tail_sampling"], exporters: ["otlp_http"] } },
    },
  });
  return { url: urls.http as string, child, stop };
}

const CONTENDERS: Record<string, (backend: string) => Promise<Contender>> = {
  Goodput: startGoodput,
  "tail_sampling, 30 s": (backend) => startTailSampler(backend, DEFAULT_WAIT_MS),
  "tail_sampling, 5 min": (backend) => startTailSampler(backend, LONGEST_BACKOFF_MS),
};

export async function tailSampling({ seed }: BenchOptions): Promise<void> {
  buildCollector();
  const running = [];
  for (const [name, start] of Object.entries(CONTENDERS)) {
    const [backend, received] = [await new Backend().start(), [] as string[]];
    Object.assign(backend, {
      keepsRequests: false,
      take: (body: Buffer) => received.push(...decodeSpans(body).map(({ spanId }) => spanId)),
    });
    running.push({ name, backend, received, ...(await start(backend.url)) });
  }
  const orders = await sendOrders(
    running.map(({ url }) => url),
    seed,
  );
  await setTimeout(LONGEST_BACKOFF_MS + 10_000);
  const bad = orders.filter(({ trouble }) => trouble);
  console.log(
    `${orders.length} orders, of which ${bad.length} went wrong, in ${sum(orders.map(({ spanIds }) => spanIds.length))} spans`,
  );
  const rows = running.map((contender) => {
    const received = new Set(contender.received);
    const shareWhole = (some: Order[]): string =>
      formatShare(some.filter(({ spanIds }) => spanIds.every((id) => received.has(id))).length / some.length);
    const byTrouble = TROUBLES.map((kind) => [kind, shareWhole(bad.filter(({ trouble }) => trouble === kind))]);
    const row = {
      whole: shareWhole(bad),
      ...Object.fromEntries(byTrouble),
      spans: contender.received.length,
      "peak MB": peakMegabytes(contender),
    };
    return [contender.name, row];
  });
  console.table(Object.fromEntries(rows));
  for (const { stop, backend } of running) await stop().finally(() => backend.stop());
}
