import { setTimeout } from "node:timers/promises";
import { Product } from "../test/support/product";
import { type Options, peakMegabytes, readCpuMicros, timeInMs } from "./measure";
import { overHttp, sendAll } from "./send";
import { KINDS, type VariedKind, variedRequests } from "./varied";

const VALUES = 100_000;
const SPREAD_MS = 600_000;
const CASES = { ...Object.fromEntries(KINDS.map((kind) => [kind, [kind]])), everything: KINDS };
/** An operation has one name and one tenant, so only these can vary within it. */
const WITHIN_ONE = ["hosts", "services", "errors", "everything"];

const QUESTIONS = {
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
  const cpuMsOf = async (work: () => Promise<unknown>): Promise<number> => {
    const before = readCpuMicros(product.child?.pid);
    await work();
    return (readCpuMicros(product.child?.pid) - before) / 1000;
  };
  try {
    const to = Date.now();
    const requests = variedRequests({ kinds, calls: VALUES, from: to - SPREAD_MS, to, oneOperation });
    const row: Record<string, number | undefined> = {
      ingest: await cpuMsOf(() =>
        sendAll(overHttp(`${product.otlpHttp}/v1/traces`), requests).then(() => product.settled(200)),
      ),
    };
    const waits: number[] = [];
    let asking = true;
    const probing = (async () => {
      for (; asking; await setTimeout(100)) waits.push(await timeInMs(() => get(`${product.dashboard}/alive`)));
    })();
    for (const [name, path] of Object.entries(QUESTIONS))
      row[name] = await cpuMsOf(() => get(`${product.dashboard}${path}from=${to - SPREAD_MS}&to=${to}`));
    asking = false;
    await probing;
    return { ...row, "/alive ms": Math.round(Math.max(...waits)), "peak MB": peakMegabytes(product) };
  } finally {
    await product.stop();
  }
}

/** Milliseconds of CPU for 100,000 calls over ten minutes, each with a value of its own, under a 1 GB heap. */
export async function cardinality({ only }: Options): Promise<void> {
  const rows: Record<string, object> = {};
  for (const [kind, kinds] of Object.entries(CASES)) {
    for (const oneOperation of WITHIN_ONE.includes(kind) ? [false, true] : [false]) {
      const name = oneOperation ? `${kind}-in-one` : kind;
      if (only.length === 0 || only.includes(name)) rows[name] = await measure(kinds, oneOperation);
    }
  }
  console.table(rows);
}
