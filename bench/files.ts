import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { toJaeger, toZipkin, withLengthPrefixes } from "../test/support/formats";
import { run, scratchDirectory } from "../test/support/product";
import { Random } from "../test/support/random";
import { toDescribedSpans, toJson, toProtobuf } from "./encodings";
import { type BenchOptions, perSecond, timeInMs } from "./measure";
import type { BenchSpan } from "./traffic";
import { inRequests, WORKLOADS } from "./workloads";

const toJsonLine = (value: unknown): string => `${JSON.stringify(value)}\n`;
const FORMATS: Record<string, (spans: BenchSpan[]) => string | Buffer> = {
  protobuf: (spans) => withLengthPrefixes(toProtobuf(spans)),
  json: (spans) => toJsonLine(toJson(spans)),
  jaeger: (spans) => toJsonLine(toJaeger(toDescribedSpans(spans))),
  zipkin: (spans) => toJsonLine(toZipkin(toDescribedSpans(spans))),
};

/** Times `goodput import` for each file format, including its start-up. */
export async function files({ spans, seed, only }: BenchOptions): Promise<void> {
  const rows: Record<string, object> = {};
  for (const [name, encode] of Object.entries(FORMATS)) {
    if (only.length && !only.includes(name)) continue;
    const directory = scratchDirectory();
    const file = join(directory, "spans");
    for (const batch of inRequests(WORKLOADS.standard(new Random(seed), spans))) appendFileSync(file, encode(batch));
    const ms = await timeInMs(async () => {
      const { status, stderr } = await run(["import", "--data", join(directory, "data"), file]);
      if (status !== 0) throw new Error(stderr);
    });
    rmSync(directory, { recursive: true });
    rows[name] = { "spans/s": perSecond(spans, ms) };
  }
  console.table(rows);
}
