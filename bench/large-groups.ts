import { setTimeout } from "node:timers/promises";
import { Random } from "../test/support/random";
import { toProtobuf } from "./encodings";
import { expectSpans, type Options, peakMegabytes, readCpuMicros, timeInMs, withProduct } from "./measure";
import { overHttp, sendAll } from "./send";
import { inRequests, WORKLOADS } from "./workloads";

const SPANS = 100_000;
const WARMING = 300_000;
const KINDS = { ordinary: WORKLOADS.standard, "one operation": WORKLOADS.giant, "one trace": WORKLOADS.giantTrace };

/** 1,000 requests, each sent once the last is acknowledged, to a server that has been running for a while. */
export async function largeGroups({ seed }: Options): Promise<void> {
  const random = new Random(seed);
  const rows: Record<string, object> = {};
  for (const pauseMs of [0, 50]) {
    for (const [name, workload] of Object.entries(KINDS)) {
      const requests = Array.from(inRequests(workload(random, SPANS), 100), toProtobuf);
      rows[`${name}, ${pauseMs} ms apart`] = await withProduct(async (product) => {
        const url = `${product.otlpHttp}/v1/traces`;
        await sendAll(overHttp(url), Array.from(inRequests(WORKLOADS.standard(random, WARMING)), toProtobuf));
        await product.settled();
        const [transport, before] = [overHttp(url), readCpuMicros(product.child?.pid)];
        const sendingMs = await timeInMs(async () => {
          for (const body of requests) {
            if (pauseMs) await setTimeout(pauseMs);
            if (!(await transport.send(body))) throw new Error("a request was refused");
          }
        }).finally(transport.close);
        const laterMs = await timeInMs(() => expectSpans(product, WARMING + SPANS, 20));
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
