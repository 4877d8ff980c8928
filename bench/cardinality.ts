import { setTimeout } from "node:timers/promises";
import { Product } from "../test/support/product";
import { type BenchOptions, peakMegabytes, readCpuMicros, timeInMs } from "./measure";
import { overHttp, sendAll } from "./send";
import { KINDS, type VariedKind, variedRequests } from "./varied";

const VALUES = 100_000;
const SPREAD_MS = 600_000;
const CASES = { ...Object.fromEntries(KINDS.map((kind) => [kind, [kind]])), everything: KINDS };
/**
 * The cases that are also run inside one operation. Names and tenants are not, because an operation has one of each.
 */
const CASES_WITHIN_ONE_OPERATION = ["hosts", "services", "errors", "everything"];

const QUERIES = {
  overview: "/?",
  "layers page": "/layers?",
  findings: "/api/findings?",
  compare: "/compare?",
  coverage: "/coverage?",
  report: "/api/report?",
  metrics: "/metrics?",
};

async function get(url: string): Promise<void> {
  const response = await fetch(url);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} gave ${response.status}: ${text}`);
}

async function measure(kinds: readonly VariedKind[], oneOperation: boolean): Promise<object> {
  const product = await new Product(["--max-old-space-size=1024"]).start({});
  const measureCpuMs = async (work: () => Promise<unknown>): Promise<number> => {
    const before = readCpuMicros(product.child?.pid);
    await work();
    return (readCpuMicros(product.child?.pid) - before) / 1000;
  };
  try {
    const to = Date.now();
    const requests = variedRequests({ kinds, calls: VALUES, from: to - SPREAD_MS, to, oneOperation });
    const row: Record<string, number | undefined> = {
      ingest: await measureCpuMs(() =>
        sendAll(overHttp(`${product.otlpHttp}/v1/traces`), requests).then(() => product.settled(200)),
      ),
    };
    const waits: number[] = [];
    let querying = true;
    const probing = (async () => {
      for (; querying; await setTimeout(100)) waits.push(await timeInMs(() => get(`${product.dashboard}/alive`)));
    })();
    for (const [name, path] of Object.entries(QUERIES))
      row[name] = await measureCpuMs(() => get(`${product.dashboard}${path}from=${to - SPREAD_MS}&to=${to}`));
    querying = false;
    await probing;
    return { ...row, "/alive ms": Math.round(Math.max(...waits)), "peak MB": peakMegabytes(product) };
  } finally {
    await product.stop();
  }
}

/**
 * Measures the milliseconds of CPU that 100,000 calls over ten minutes cost, when each call has a distinct value. The
 * heap is limited to 1 GB.
 */
export async function cardinality({ only }: BenchOptions): Promise<void> {
  const rows: Record<string, object> = {};
  for (const [kind, kinds] of Object.entries(CASES)) {
    for (const oneOperation of CASES_WITHIN_ONE_OPERATION.includes(kind) ? [false, true] : [false]) {
      const name = oneOperation ? `${kind}-in-one` : kind;
      if (only.length === 0 || only.includes(name)) rows[name] = await measure(kinds, oneOperation);
    }
  }
  console.table(rows);
}
