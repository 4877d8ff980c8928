import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { formatBytes } from "../lib/format";

import { Connection } from "../lib/store/sqlite/connection";
import { Random } from "../test/support/random";
import { sendLive } from "./answers";
import { toProtobuf } from "./encodings";
import {
  type BenchOptions,
  directoryBytes,
  expectSpans,
  peakMegabytes,
  percentile,
  perSecond,
  withProduct,
} from "./measure";
import { overHttp, sendAll } from "./send";
import { type BenchSpan, makeTrace } from "./traffic";
import { generateOrders, inRequests, WORKLOADS } from "./workloads";

const HOUR = 3_600_000;
const MIX = { names: 20, tenants: 50, retried: 0.1 };
const ROUND_SPANS = 102_400;

/** Stores an hour of spans, makes them look old, and times their sealing while 20,000 spans a second arrive. */
export async function retention({ spans, seed }: BenchOptions): Promise<void> {
  const random = new Random(seed);
  const to = Date.now() - 2 * HOUR;
  function* generateHour(): Iterable<BenchSpan> {
    for (const order of generateOrders(random, spans / 8, { ...MIX, from: to - HOUR, to }))
      yield* makeTrace(random, order);
  }
  await withProduct(async (product) => {
    await sendAll(overHttp(`${product.otlpHttp}/v1/traces`), Array.from(inRequests(generateHour()), toProtobuf));
    await expectSpans(product, spans);
    await product.kill();
    const journal = new Connection(join(product.data, "journal.db"));
    journal.exec(
      "UPDATE Block SET receivedAt = lastEnd; UPDATE Record SET json = json_set(json, '$.since', 1) WHERE kind = 'sealing'",
    );
    const [before, oldSummaryPath] = [directoryBytes(product.data), `/api/summary?to=${to + HOUR}`];
    const { demand } = await (await product.start()).get<{ demand: number }>(oldSummaryPath);
    await product.start({ retention: { spans: "1h" } });
    // Retention holds back a removal this large until an operator approves it.
    while (
      !(await fetch(`${product.dashboard}/api/storage/go-ahead`, { method: "POST", body: '{"actor":"bench"}' })).ok
    )
      await setTimeout(50);
    const began = performance.now();
    const delays: number[] = [];
    let stored = spans;
    const areOldSpansRemoved = (): boolean =>
      (journal.value<number>("SELECT sum(length(data)) FROM Block WHERE position <= ?", [spans]) ?? 0) < spans / 10;
    for (; !areOldSpansRemoved(); stored += ROUND_SPANS)
      delays.push(
        ...(await sendLive(
          product,
          Array.from(inRequests(WORKLOADS.standard(random, ROUND_SPANS)), toProtobuf),
          stored,
        )),
      );
    journal.close();
    const ms = performance.now() - began;
    const peak = peakMegabytes(product);
    if ((await product.get<{ demand: number }>(oldSummaryPath)).demand !== demand)
      throw new Error("sealing changed the totals");
    await product.kill();
    console.log(
      `${formatBytes(before)} became ${formatBytes(directoryBytes(product.data))} in ${Math.round(ms / 1000)} s, while ${stored - spans} more spans came`,
    );
    console.log(`sealed ${perSecond(spans, ms)} spans/s`);
    console.log(
      `acknowledged to visible: p50 ${percentile(delays, 0.5)} ms, p99 ${percentile(delays, 0.99)} ms; peak ${peak} MB`,
    );
  });
}
