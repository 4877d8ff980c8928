import { sum } from "../lib/collections";
import { addShards, ask, Postgres } from "../test/support/postgres";
import { Product } from "../test/support/product";
import { Random } from "../test/support/random";
import { toProtobuf } from "./encodings";
import { type BenchOptions, expectSpans, percentile, perSecond, readCpuMicros, timeInMs } from "./measure";
import { overHttp, sendAll } from "./send";
import { inRequests, WORKLOADS } from "./workloads";

const CASES: Record<string, { shards: number; partitions: number }> = {
  "1 partition": { shards: 0, partitions: 1 },
  default: { shards: 0, partitions: 4 },
  "16 partitions": { shards: 0, partitions: 16 },
  sharded: { shards: 2, partitions: 4 },
};
const PAGES = ["/api/summary", "/api/series", "/api/operations", "/"];

/** Sends the standard workload through one process for each role, with PostgreSQL on the same machine. */
export async function cluster({ spans, seed, only }: BenchOptions): Promise<void> {
  const requests = Array.from(inRequests(WORKLOADS.standard(new Random(seed), spans)), toProtobuf);
  const rows: Record<string, object> = {};
  for (const [name, { shards, partitions }] of Object.entries(CASES).filter(
    ([each]) => only.length === 0 || only.includes(each),
  )) {
    const [coordinator, ...others] = (await Promise.all(
      Array.from({ length: 1 + shards }, () => new Postgres().start()),
    )) as [Postgres, ...Postgres[]];
    const database = await addShards(
      coordinator.url,
      others.map(({ url }) => url),
    );
    const flags = ["serve", "--database", database, "--partitions", String(partitions), "--role"];
    const nodes = await Promise.all(
      ["collector", "accountant", "dashboard"].map((role) => new Product().start(undefined, [...flags, role])),
    );
    const [collector, accountant, dashboard] = nodes as [Product, Product, Product];
    const parts = { collector: [collector], accountant: [accountant], database: [coordinator], shards: others };
    const readCpuByPart = (): number[] =>
      Object.values(parts).map((processes) => sum(processes.map(({ child }) => readCpuMicros(child?.pid))));
    const before = readCpuByPart();
    const ms = await timeInMs(() =>
      sendAll(overHttp(`${collector.otlpHttp}/v1/traces`), requests).then(() => expectSpans(dashboard, spans, 250)),
    );
    const cpu = readCpuByPart().map((micros, at) => [
      `${Object.keys(parts)[at]} µs`,
      Number(((micros - (before[at] as number)) / spans).toFixed(1)),
    ]);
    const sizes = await Promise.all(
      [coordinator, ...others].map(({ url }) => ask(url, "SELECT pg_database_size('postgres')")),
    );
    const medianMs: number[] = [];
    for (const path of PAGES) {
      const times: number[] = [];
      while (times.length < 7) times.push(await timeInMs(async () => (await fetch(dashboard.dashboard + path)).text()));
      medianMs.push(percentile(times, 0.5));
    }
    rows[name] = {
      "spans/s": perSecond(spans, ms),
      ...Object.fromEntries(cpu),
      "bytes a span": Math.round(sum(sizes.flat(2).map(Number)) / spans),
      "summary, series, list, overview ms": medianMs.join(", "),
    };
    await Promise.all(nodes.map((node) => node.stop()));
    await Promise.all([coordinator, ...others].map((server) => server.stop()));
  }
  console.table(rows);
}
