// Random traces that are as awkward as possible: shared ids, nested tags, batches, missing parents, differing copies.
import { DIMENSION_TABLE, DIMENSIONS } from "../../lib/ledger/dimensions";
import { charge, checkout, deliver, handled, internal, publish, query, T0, trace } from "./spans";
import { randomStockTrace } from "./stock-traffic";

const NAMES = ["pay", "refund", "quote"];
const TENANTS = ["acme", "globex", "initech"];

const KNOWN_VALUES = { environment: ["prod", "staging"], name: NAMES, class: ["batch"], tenant: TENANTS };
/** The values that random spans give to a dimension. A new dimension is covered with no change here. */
export const dimensionValues = (dimension) => KNOWN_VALUES[dimension] ?? [`${dimension} a`, `${dimension} b`];
const OTHER_DIMENSIONS = DIMENSIONS.filter((dimension) => !KNOWN_VALUES[dimension]);

export function randomSpans(random, traces, spreadMs) {
  const sometimes = (share, value) => (random.chance(share) ? value : undefined);
  const randomEnding = () => random.pick([200, 200, 200, 500, 503, 504, "TimeoutError", "ECONNREFUSED"]);
  const message = () => ({ "messaging.message.id": `m${random.below(traces / 4)}` });
  const randomAttributes = (start, tagged) => ({
    "operation.id": sometimes(tagged, `op${random.below(traces / 2)}`),
    "operation.scope": sometimes(0.1, "eu"),
    "operation.name": sometimes(0.4, random.pick(NAMES)),
    "operation.tenant": sometimes(0.3, random.pick(TENANTS)),
    "operation.class": sometimes(0.2, "batch"),
    "operation.deadline": sometimes(0.2, Math.round(T0 + start + random.next() * random.pick([500, spreadMs]))),
    "operation.outcome": sometimes(0.02, random.pick(["completed", "dead_lettered", "superseded"])),
    "operation.fingerprint": sometimes(0.1, random.pick(["a", "b"])),
    "attempt.number": sometimes(0.1, 1 + random.below(3)),
    "attempt.kind": sometimes(0.05, random.pick(["hedge", "fallback", "replay", "reconnect"])),
    "attempt.effect": sometimes(0.1, "committed"),
    "attempt.cost": sometimes(0.3, random.below(1000) / 1000),
    ...Object.fromEntries(
      OTHER_DIMENSIONS.map((each) => [
        DIMENSION_TABLE[each].attribute,
        sometimes(0.2, random.pick(dimensionValues(each))),
      ]),
    ),
    $resource: sometimes(0.1, { "deployment.environment.name": random.pick(["prod", "staging"]) }),
  });

  function randomTree(start, depth, tagged) {
    const times = [start, start + random.next() * random.pick([5, 300, 3000])];
    const children = Array.from({ length: depth ? random.below(4) : 0 }, () =>
      randomTree(start + random.next() * random.pick([10, 2000, 40_000]), depth - 1, tagged / 4),
    );
    const values = randomAttributes(start, tagged);
    const failed = { $error: random.chance(0.3) };
    return random.pick([
      () =>
        charge(times, randomEnding(), { ...values, "peer.service": random.pick(["payments", "tax"]) }, [
          handled(times, randomEnding(), randomAttributes(start, tagged / 4), children),
        ]),
      () =>
        charge(
          times,
          randomEnding(),
          { ...values, "http.request.header.idempotency-key": sometimes(0.3, [`k${random.below(4)}`]) },
          children,
        ),
      () => handled(times, randomEnding(), values, children),
      () => internal("work", times, { ...values, ...failed }, children),
      () => checkout(times, { ...values, ...failed }, children),
      () => query(times, { ...values, ...failed }),
      () => publish(times, { ...values, ...sometimes(0.7, message()) }, children),
      () =>
        deliver(
          times,
          { ...values, ...failed, ...random.pick([{}, message(), { $links: [message(), message()] }]) },
          children,
        ),
    ])();
  }

  const spans = Array.from({ length: traces }, () =>
    trace(randomTree(random.next() * spreadMs, random.below(3), random.pick([0, 0.9]))),
  );
  for (let count = 0; count < traces / 3; count++) spans.push(randomStockTrace(random, random.next() * spreadMs));
  const producers = spans.flat().filter(({ span }) => span.kind === 4);
  for (const { span } of spans.flat()) {
    if (span.kind !== 5 || random.chance(0.4)) continue;
    if (span.links.length === 0) span.links.push({ attributes: [] });
    for (const link of span.links)
      Object.assign(link, (({ traceId, spanId }) => ({ traceId, spanId }))(random.pick(producers).span));
  }
  return spans.flat().flatMap((one) => {
    if (random.chance(0.03)) return [];
    const later = String(BigInt(one.span.endTimeUnixNano) + random.pick([0n, 5_000_000n]));
    return random.chance(0.05)
      ? [one, { ...one, span: { ...one.span, endTimeUnixNano: later, status: { code: 2 } } }]
      : [one];
  });
}
