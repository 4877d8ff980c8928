import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { formatBytes } from "../lib/format";

import { Connection } from "../lib/store/sqlite/connection";
import { Random } from "../test/support/random";
import { sendLive } from "./answers";
import { toProtobuf } from "./encodings";
import {
  directoryBytes,
  expectSpans,
  type Options,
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

/** Stores an hour, makes it look old, and has it sealed while 20,000 spans a second arrive. */
export async function retention({ spans, seed }: Options): Promise<void> {
  const random = new Random(seed);
  const to = Date.now() - 2 * HOUR;
  function* hour(): Iterable<BenchSpan> {
    for (const order of generateOrders(random, spans / 8, { ...MIX, from: to - HOUR, to }))
      yield* makeTrace(random, order);
  }
  await withProduct(async (product) => {
    await sendAll(overHttp(`${product.otlpHttp}/v1/traces`), Array.from(inRequests(hour()), toProtobuf));
    await expectSpans(product, spans);
    await product.kill();
    const journal = new Connection(join(product.data, "journal.db"));
    journal.exec(
      "UPDATE Block SET receivedAt = lastEnd; UPDATE Record SET json = json_set(json, '$.since', 1) WHERE kind = 'sealing'",
    );
    const [before, old] = [directoryBytes(product.data), `/api/summary?to=${to + HOUR}`];
    const { demand } = await (await product.start()).get<{ demand: number }>(old);
    await product.start({ retention: { spans: "1h" } });
    // So much at once is held back until an operator lets it go.
    while (
      !(await fetch(`${product.dashboard}/api/storage/go-ahead`, { method: "POST", body: '{"actor":"bench"}' })).ok
    )
      await setTimeout(50);
    const began = performance.now();
    const delays: number[] = [];
    let stored = spans;
    const isSwept = (): boolean =>
      (journal.value<number>("SELECT sum(length(data)) FROM Block WHERE position <= ?", [spans]) ?? 0) < spans / 10;
    for (; !isSwept(); stored += ROUND_SPANS)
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
    if ((await product.get<{ demand: number }>(old)).demand !== demand) throw new Error("sealing changed the totals");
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
