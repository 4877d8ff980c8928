// Measures what a destination costs ingest, and how fast the journal is forwarded.
import { setTimeout } from "node:timers/promises";
import type { ForwardingStatus } from "../lib/forwarding/status";
import { Backend } from "../test/support/backend";
import { Product } from "../test/support/product";
import { Random } from "../test/support/random";
import { encodeRequests } from "./ingest";
import { type BenchOptions, expectSpans, peakMegabytes, perSecond, timeInMs } from "./measure";
import { overHttp, sendAll } from "./send";
import { WORKLOADS } from "./workloads";

const CASES: Record<string, { status: number; settings: object } | undefined> = {
  none: undefined,
  down: { status: 503, settings: {} },
  everything: { status: 200, settings: {} },
  sampled: { status: 200, settings: { sample: { rest: "5%", wait: "1s" } } },
};

async function waitUntilForwarded(product: Product, spans: number): Promise<void> {
  while ((await product.get<ForwardingStatus>("/api/forwarding")).destinations[0]?.counts.received !== spans)
    await setTimeout(200);
}

export async function forward({ spans, seed, only }: BenchOptions): Promise<void> {
  const { requests, distinct } = encodeRequests({ workload: WORKLOADS.standard }, new Random(seed), spans);
  const rows: Record<string, object> = {};
  for (const [name, destination] of Object.entries(CASES)) {
    if (only.length && !only.includes(name)) continue;
    const backend = await new Backend().start();
    Object.assign(backend, { keepsRequests: false, take: () => {}, answer: () => [destination?.status] });
    const product = await new Product().start({
      forward: destination && [{ url: backend.url, ...destination.settings }],
    });
    const ingestMs = await timeInMs(() =>
      sendAll(overHttp(`${product.otlpHttp}/v1/traces`), requests).then(() => expectSpans(product, distinct)),
    );
    const afterMs =
      destination?.status === 200 ? await timeInMs(() => waitUntilForwarded(product, distinct)) : undefined;
    rows[name] = {
      "counted spans/s": perSecond(distinct, ingestMs),
      "forwarded spans/s": afterMs && perSecond(distinct, ingestMs + afterMs),
      "peak MB": peakMegabytes(product),
    };
    await product.stop();
    backend.stop();
  }
  console.table(rows);
}
