import { fork } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { scratchDirectory } from "../test/support/product";
import { Random } from "../test/support/random";
import { toJson, toProtobuf } from "./encodings";
import {
  type BenchOptions,
  directoryBytes,
  expectSpans,
  peakMegabytes,
  perSecond,
  timeInMs,
  withProduct,
} from "./measure";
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

const { standard, single, scattered, untagged, storm, large } = WORKLOADS;
const CASES: Record<string, IngestCase> = {
  standard: { workload: standard },
  single: { workload: single },
  scattered: { workload: scattered },
  untagged: { workload: untagged },
  storm: { workload: storm },
  large: { workload: large, requestSpans: 100 },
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
/** The baseline is timed on only this many requests. That favours the baseline, which slows as its table grows. */
const BASELINE_REQUESTS = 200;

export function encodeRequests(
  { workload, requestSpans, encode = toProtobuf }: IngestCase,
  random: Random,
  spans: number,
) {
  const seen = new WeakSet<BenchSpan>();
  let distinct = 0;
  const requests = Array.from(inRequests(workload(random, spans), requestSpans), (batch) => {
    for (const span of batch) if (!seen.has(span) && seen.add(span)) distinct++;
    return encode(batch);
  });
  return { requests, distinct };
}

async function timeBaseline(requests: Buffer[]): Promise<number> {
  const directory = scratchDirectory();
  const child = fork(new URL("baseline.ts", import.meta.url), [join(directory, "spans.db")]);
  try {
    const [url] = await once(child, "message");
    const sample = requests.slice(0, BASELINE_REQUESTS);
    return ((await timeInMs(() => sendAll(overHttp(url), sample))) * requests.length) / sample.length;
  } finally {
    child.kill();
    rmSync(directory, { recursive: true });
  }
}

/** Measures distinct spans a second, from the first byte sent until the last span shows in every answer. */
export async function ingest({ spans, seed, url, only }: BenchOptions): Promise<void> {
  const rows: Record<string, object> = {};
  for (const [at, [name, ingestCase]] of Object.entries(CASES).entries()) {
    if (only.length && !only.includes(name)) continue;
    const { requests, distinct } = encodeRequests(ingestCase, new Random(100 * seed + at), spans);
    const ours = await withProduct(async (product) => {
      const transport = ingestCase.grpc
        ? overGrpc(product.otlpGrpc)
        : overHttp(`${product.otlpHttp}/v1/traces`, ingestCase.headers);
      const ms = await timeInMs(() => sendAll(transport, requests).then(() => expectSpans(product, distinct)));
      const megabytes = peakMegabytes(product);
      await product.kill();
      return { ms, megabytes, disk: directoryBytes(product.data) };
    });
    const formatComparison = (ms: number): string => `${perSecond(distinct, ms)} (${(ms / ours.ms).toFixed(2)}×)`;
    rows[name] = {
      "spans/s": perSecond(distinct, ours.ms),
      "bytes a span": Math.round(ours.disk / distinct),
      "peak MB": ours.megabytes,
      ...(name === "standard" && { baseline: formatComparison(await timeBaseline(requests)) }),
      ...(url &&
        name !== "json" && {
          peer: formatComparison(await timeInMs(() => sendAll(overHttp(url, ingestCase.headers), requests))),
        }),
    };
  }
  console.table(rows);
}
