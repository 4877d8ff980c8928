import { readdirSync, statSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatCount } from "../lib/format";
import { sum } from "../lib/queries/counts";
import type { Summary } from "../lib/queries/summary";
import { Product } from "../test/support/product";
import { sendAll } from "./send";
import { standardWorkload } from "./workloads";

const { values } = parseArgs({
  options: { spans: { type: "string", default: "2000000" }, seed: { type: "string", default: "1" } },
});

console.log(
  `${availableParallelism()} × ${cpus()[0]?.model} (${process.arch}), Node ${process.version}; the sender shares the machine`,
);
const { requests, spans, operations } = standardWorkload(Number(values.spans), Number(values.seed));
const product = await new Product().start();
try {
  const began = performance.now();
  await sendAll(`${product.otlpHttp}/v1/traces`, requests);
  const acknowledged = performance.now() - began;
  const health = await product.settled();
  const accounted = performance.now() - began;

  const { demand } = await product.get<Summary>("/api/summary");
  if (health.spans !== spans || demand !== operations)
    throw new Error(`counted ${health.spans} spans and ${demand} operations, not ${spans} and ${operations}`);
  await product.kill();
  const disk = sum(readdirSync(product.data).map((name) => statSync(join(product.data, name)).size));
  const rate = (ms: number): string => formatCount(Math.round((1000 * spans) / ms));
  console.log(`${formatCount(spans)} spans, ${Math.round(sum(requests.map(({ length }) => length)) / spans)} bytes each on the wire
  acknowledged                ${rate(acknowledged)} spans/s
  acknowledged and accounted  ${rate(accounted)} spans/s
  on disk                     ${Math.round(disk / spans)} bytes a span`);
} finally {
  await product.stop();
}
