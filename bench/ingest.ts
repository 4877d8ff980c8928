import { fork } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { scratchDirectory } from "../test/support/product";
import { Random } from "../test/support/random";
import { toJson, toProtobuf } from "./encodings";
import { directoryBytes, expectSpans, type Options, peakMegabytes, perSecond, timeInMs, withProduct } from "./measure";
import { overGrpc, overHttp, sendAll } from "./send";
import type { BenchSpan } from "./traffic";
import { inRequests, WORKLOADS, type Workload } from "./workloads";

interface IngestCase {
  workload: Workload;
  requestSpans?: number;
  encode?: (spans: BenchSpan[]) => Buffer;
  headers?: Record<string, string>;
  grpc?: boolean;
}

const { standard, single, scattered, untagged, storm, giant } = WORKLOADS;
const CASES: Record<string, IngestCase> = {
  standard: { workload: standard },
  single: { workload: single },
  scattered: { workload: scattered },
  untagged: { workload: untagged },
  storm: { workload: storm },
  giant: { workload: giant, requestSpans: 100 },
  grpc: { workload: standard, grpc: true },
  gzip: {
    workload: standard,
    encode: (spans) => gzipSync(toProtobuf(spans), { level: 1 }),
    headers: { "content-encoding": "gzip" },
  },
  json: {
    workload: standard,
    encode: (spans) => Buffer.from(JSON.stringify(toJson(spans))),
    headers: { "content-type": "application/json" },
  },
};
/** The baseline slows as it grows, so this flatters it. */
const BASELINE_REQUESTS = 200;

function prepare({ workload, requestSpans, encode = toProtobuf }: IngestCase, random: Random, spans: number) {
  const seen = new WeakSet<BenchSpan>();
  let distinct = 0;
  const requests = Array.from(inRequests(workload(random, spans), requestSpans), (batch) => {
    for (const span of batch) if (!seen.has(span) && seen.add(span)) distinct++;
    return encode(batch);
  });
  return { requests, distinct };
}

async function baselineMs(requests: Buffer[]): Promise<number> {
  const directory = scratchDirectory();
  const child = fork(new URL("baseline.ts", import.meta.url), [join(directory, "spans.db")]);
  try {
    const [url] = await once(child, "message");
    const some = requests.slice(0, BASELINE_REQUESTS);
    return ((await timeInMs(() => sendAll(overHttp(url), some))) * requests.length) / some.length;
  } finally {
    child.kill();
    rmSync(directory, { recursive: true });
  }
}

/** Distinct spans a second, from the first byte sent until the last span shows in every answer. */
export async function ingest({ spans, seed, url, only }: Options): Promise<void> {
  const rows: Record<string, object> = {};
  for (const [at, [name, each]] of Object.entries(CASES).entries()) {
    if (only.length && !only.includes(name)) continue;
    const { requests, distinct } = prepare(each, new Random(100 * seed + at), spans);
    const ours = await withProduct(async (product) => {
      const transport = each.grpc
        ? overGrpc(product.otlpGrpc)
        : overHttp(`${product.otlpHttp}/v1/traces`, each.headers);
      const ms = await timeInMs(() => sendAll(transport, requests).then(() => expectSpans(product, distinct)));
      const megabytes = peakMegabytes(product);
      await product.kill();
      return { ms, megabytes, disk: directoryBytes(product.data) };
    });
    const against = (ms: number): string => `${perSecond(distinct, ms)} (${(ms / ours.ms).toFixed(2)}×)`;
    rows[name] = {
      "spans/s": perSecond(distinct, ours.ms),
      "bytes a span": Math.round(ours.disk / distinct),
      "peak MB": ours.megabytes,
      ...(name === "standard" && { baseline: against(await baselineMs(requests)) }),
      ...(url &&
        name !== "json" && {
          peer: against(await timeInMs(() => sendAll(overHttp(url, each.headers), requests))),
        }),
    };
  }
  console.table(rows);
}
