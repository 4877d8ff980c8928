import { setTimeout } from "node:timers/promises";
import { Random } from "../test/support/random";
import { toProtobuf } from "./encodings";
import { type BenchOptions, expectSpans, peakMegabytes, readCpuMicros, timeInMs, withProduct } from "./measure";
import { overHttp, sendAll } from "./send";
import { inRequests, WORKLOADS } from "./workloads";

const SPANS = 100_000;
const WARM_UP_SPANS = 300_000;
const KINDS = { ordinary: WORKLOADS.standard, "one operation": WORKLOADS.large, "one trace": WORKLOADS.largeTrace };

/**
 * Compares the cost of one large operation or trace with that of ordinary traffic. Each case sends 1,000 requests to a
 * warmed-up server, and waits for each acknowledgement before it sends the next request.
 */
export async function largeGroups({ seed }: BenchOptions): Promise<void> {
  const random = new Random(seed);
  const rows: Record<string, object> = {};
  for (const pauseMs of [0, 50]) {
    for (const [name, workload] of Object.entries(KINDS)) {
      const requests = Array.from(inRequests(workload(random, SPANS), 100), toProtobuf);
      rows[`${name}, ${pauseMs} ms apart`] = await withProduct(async (product) => {
        const url = `${product.otlpHttp}/v1/traces`;
        await sendAll(overHttp(url), Array.from(inRequests(WORKLOADS.standard(random, WARM_UP_SPANS)), toProtobuf));
        await product.settled();
        const [transport, before] = [overHttp(url), readCpuMicros(product.child?.pid)];
        const sendingMs = await timeInMs(async () => {
          for (const body of requests) {
            if (pauseMs) await setTimeout(pauseMs);
            if (!(await transport.send(body))) throw new Error("a request was refused");
          }
        }).finally(transport.close);
        const laterMs = await timeInMs(() => expectSpans(product, WARM_UP_SPANS + SPANS, 20));
        return {
          "CPU s": (readCpuMicros(product.child?.pid) - before) / 1e6,
          "sent in ms": Math.round(sendingMs),
          "visible ms later": Math.round(laterMs),
          "peak MB": peakMegabytes(product),
        };
      });
    }
  }
  console.table(rows);
}
