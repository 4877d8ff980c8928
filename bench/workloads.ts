import type { OtlpSpan } from "../lib/spans/protobuf";
import type { Random } from "../test/support/random";
import { type BenchOrder, type BenchSpan, makeTrace } from "./traffic";

export const SPANS_PER_REQUEST = 512;
const SPANS_PER_SECOND = 80_000;
/** The `scattered` workload shuffles this many spans at a time, which is about 200 requests. */
const SHUFFLED_SPANS = 100_000;

/** Yields about `spans` spans, in the order in which they are sent. A resent span is the same object, yielded again. */
export type Workload = (random: Random, spans: number) => Iterable<BenchSpan>;

export interface TrafficMix {
  names: number;
  tenants: number;
  retried: number;
  /** The orders start between `from` and `to`, which are in epoch milliseconds. */
  from: number;
  to: number;
}

export function* generateOrders(
  random: Random,
  count: number,
  { names, tenants, retried, from, to }: TrafficMix,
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

/** Generates orders that start at a steady rate and end at the present time. */
const generateRecentOrders = (
  random: Random,
  spans: number,
  spansPerOrder: number,
  retried = 0.1,
): Iterable<BenchOrder> =>
  generateOrders(random, spans / spansPerOrder, {
    names: 20,
    tenants: 100,
    retried,
    from: Date.now() - (1000 * spans) / SPANS_PER_SECOND,
    to: Date.now(),
  });

export const WORKLOADS = {
  /** Tagged operations of eight spans, with random ids. One in ten has a retry. */
  *standard(random, spans) {
    for (const order of generateRecentOrders(random, spans, 8)) yield* makeTrace(random, order);
  },
  /** Operations of one span each. */
  *single(random, spans) {
    for (const order of generateRecentOrders(random, spans, 1)) yield* makeTrace(random, order, false);
  },
  /** Each operation is tried in four traces, and its spans arrive in random order. */
  *scattered(random, spans) {
    let held: BenchSpan[] = [];
    for (const order of generateRecentOrders(random, spans, 32)) {
      for (let tried = 0; tried < 4; tried++)
        held.push(...makeTrace(random, { ...order, start: order.start + 150 * tried }));
      if (held.length < SHUFFLED_SPANS) continue;
      yield* random.shuffled(held);
      held = [];
    }
    yield* random.shuffled(held);
  },
  /** The standard traces without `operation.*` attributes, so every operation is inferred. */
  *untagged(random, spans) {
    for (const order of generateRecentOrders(random, spans, 8)) yield* makeTrace(random, { ...order, id: undefined });
  },
  /** Nine in ten operations retry, and one request in five is sent again a little later. */
  *storm(random, spans) {
    const requests: BenchSpan[][] = [[]];
    for (const order of generateRecentOrders(random, spans, 8, 0.9)) {
      const trace = makeTrace(random, order);
      yield* trace;
      if ((requests.at(-1)?.push(...trace) as number) < SPANS_PER_REQUEST) continue;
      const old = requests.push([]) > 50 ? requests.shift() : undefined;
      if (old && random.chance(0.2)) yield* old;
    }
  },
  /** Operations of 100,000 spans each. */
  *large(random, spans) {
    let at = 0;
    for (const order of generateRecentOrders(random, spans, 8))
      yield* makeTrace(random, { ...order, id: `large-${Math.floor(at++ / 12_500)}` });
  },
  /** Traces of 100,000 spans each. */
  *largeTrace(random, spans) {
    let at = 0;
    let root: OtlpSpan | undefined;
    for (const order of generateRecentOrders(random, spans, 8)) {
      const startsTrace = at++ % 12_500 === 0;
      const trace = makeTrace(random, startsTrace ? order : { ...order, id: undefined });
      if (startsTrace) root = trace[0]?.span;
      for (const { span } of startsTrace ? [] : trace)
        Object.assign(span, { traceId: root?.traceId, parentSpanId: span.parentSpanId ?? root?.spanId });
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
