import type { OtlpSpan } from "../lib/spans/protobuf";
import type { Random } from "../test/support/random";
import { type BenchOrder, type BenchSpan, makeTrace } from "./traffic";

export const SPANS_PER_REQUEST = 512;
const SPANS_PER_SECOND = 80_000;
/** Scattered spans are shuffled among this many: about 200 requests. */
const SCATTER = 100_000;

/** Gives about `spans` spans, in the order in which they are sent. A resent span is the same object again. */
export type Workload = (random: Random, spans: number) => Iterable<BenchSpan>;

export interface Mix {
  names: number;
  tenants: number;
  retried: number;
  /** Epoch milliseconds. */
  from: number;
  to: number;
}

export function* generateOrders(
  random: Random,
  count: number,
  { names, tenants, retried, from, to }: Mix,
): Iterable<BenchOrder> {
  for (let at = 0; at < count; at++) {
    yield {
      start: from + ((to - from) * at) / count,
      id: `order-${random.bytes(8).toString("hex")}`,
      name: `checkout${random.below(names)}`,
      tenant: `tenant${random.below(tenants)}`,
      retried: random.chance(retried),
    };
  }
}

/** As if they had been made just now, at a steady rate. */
const recent = (random: Random, spans: number, each: number, retried = 0.1): Iterable<BenchOrder> =>
  generateOrders(random, spans / each, {
    names: 20,
    tenants: 100,
    retried,
    from: Date.now() - (1000 * spans) / SPANS_PER_SECOND,
    to: Date.now(),
  });

export const WORKLOADS = {
  /** Tagged operations of eight spans, with random ids. One in ten has a retry. */
  *standard(random, spans) {
    for (const order of recent(random, spans, 8)) yield* makeTrace(random, order);
  },
  *single(random, spans) {
    for (const order of recent(random, spans, 1)) yield* makeTrace(random, order, false);
  },
  /** Each operation is tried in four traces, and its spans arrive in no order. */
  *scattered(random, spans) {
    let held: BenchSpan[] = [];
    for (const order of recent(random, spans, 32)) {
      for (let again = 0; again < 4; again++)
        held.push(...makeTrace(random, { ...order, start: order.start + 150 * again }));
      if (held.length < SCATTER) continue;
      yield* random.shuffled(held);
      held = [];
    }
    yield* random.shuffled(held);
  },
  *untagged(random, spans) {
    for (const order of recent(random, spans, 8)) yield* makeTrace(random, { ...order, id: undefined });
  },
  /** Nine in ten operations retry, and one request in five is sent again a little later. */
  *storm(random, spans) {
    const requests: BenchSpan[][] = [[]];
    for (const order of recent(random, spans, 8, 0.9)) {
      const trace = makeTrace(random, order);
      yield* trace;
      if ((requests.at(-1)?.push(...trace) as number) < SPANS_PER_REQUEST) continue;
      const old = requests.push([]) > 50 ? requests.shift() : undefined;
      if (old && random.chance(0.2)) yield* old;
    }
  },
  /** Operations of 100,000 spans each. */
  *giant(random, spans) {
    let at = 0;
    for (const order of recent(random, spans, 8))
      yield* makeTrace(random, { ...order, id: `giant-${Math.floor(at++ / 12_500)}` });
  },
  /** Traces of 100,000 spans each. */
  *giantTrace(random, spans) {
    let at = 0;
    let first: OtlpSpan | undefined;
    for (const order of recent(random, spans, 8)) {
      const opens = at++ % 12_500 === 0;
      const trace = makeTrace(random, opens ? order : { ...order, id: undefined });
      if (opens) first = trace[0]?.span;
      for (const { span } of opens ? [] : trace)
        Object.assign(span, { traceId: first?.traceId, parentSpanId: span.parentSpanId ?? first?.spanId });
      yield* trace;
    }
  },
} satisfies Record<string, Workload>;

export function* inRequests(spans: Iterable<BenchSpan>, size = SPANS_PER_REQUEST): Iterable<BenchSpan[]> {
  let batch: BenchSpan[] = [];
  for (const span of spans) {
    if (batch.push(span) < size) continue;
    yield batch;
    batch = [];
  }
  if (batch.length) yield batch;
}
