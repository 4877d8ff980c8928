import { messages } from "../lib/spans/protobuf";
import { Random } from "../test/support/random";
import { type BenchSpan, requestOf, traceOf } from "./traffic";

const SPANS_PER_REQUEST = 512;
const OPERATIONS_PER_SECOND = 10_000;

export interface Workload {
  requests: Buffer[];
  spans: number;
  operations: number;
}

/** Tagged operations of eight spans each, with random ids, 20 names and 100 tenants. One in ten has a retry. */
export function standardWorkload(spans: number, seed: number): Workload {
  const random = new Random(seed);
  const operations = Math.ceil(spans / 8);
  const origin = Date.now() - (1000 * operations) / OPERATIONS_PER_SECOND;
  const requests: Buffer[] = [];
  const batch: BenchSpan[] = [];
  for (let at = 0; at < operations; at++) {
    const start = origin + (1000 * at) / OPERATIONS_PER_SECOND;
    const id = `order-${random.bytes(8).toString("hex")}`;
    batch.push(
      ...traceOf(random, {
        start,
        id,
        name: `checkout${random.below(20)}`,
        tenant: `tenant${random.below(100)}`,
        retried: random.chance(0.1),
      }),
    );
    if (batch.length >= SPANS_PER_REQUEST || at === operations - 1)
      requests.push(messages.request.encode(requestOf(batch.splice(0))));
  }
  return { requests, spans: operations * 8, operations };
}
