// Builds two minutes of orders, with a fault planted from 40 s to 100 s.
import { Random } from "./random";
import { charge, checkout, handled, trace } from "./spans";

export const [ONSET, RELIEF, END] = [40_000, 100_000, 120_000];

/** `orderAt` gives the spans of the order that starts at `t`. `rateAt` is orders a second. */
export function traffic(orderAt, { rateAt = () => 10, from = 0, to = END, seed = 1 } = {}) {
  const random = new Random(seed);
  const traces = [];
  for (let t = from; t < to; t += (1000 * (0.5 + random.next())) / rateAt(t >= ONSET && t < RELIEF))
    traces.push(orderAt({ t, random, faulty: t >= ONSET && t < RELIEF, id: `order-${seed}-${from}-${traces.length}` }));
  return traces.flat();
}

/**
 * Builds tries that follow one another. Each entry of `plan` is how the try ends, or {how, ms, served, wait, call,
 * serve, beneath}. `served` is how long a callee takes when it outlives its caller, and `beneath` returns the callee's
 * own calls.
 */
export function tries(start, plan, random, values = {}) {
  let at = start;
  const spans = plan.map((each) => {
    const {
      how,
      ms = 15 + 10 * random.next(),
      served,
      wait = 5 + 100 * random.next(),
      call,
      serve,
      beneath,
    } = typeof each === "object" ? each : { how: each };
    const inner = beneath?.(at + 2) ?? { spans: [], end: at + ms - 1 };
    const end = beneath && served === undefined ? inner.end + 1 : at + ms;
    const own = { $service: values["peer.service"] ?? "payments", ...serve };
    const callee =
      served !== undefined
        ? [handled([at + 1, Math.max(inner.end, at + served)], 200, own, inner.spans)]
        : typeof how === "number"
          ? [handled([at + 1, inner.end], how, own, inner.spans)]
          : [];
    const span = charge([at, end], how, { ...values, ...call }, callee);
    at = end + wait;
    return span;
  });
  return { spans, end: spans.at(-1).times[1] };
}

export function order({ t, id, random }, plan, values = {}) {
  const { spans, end } = tries(t + 1, plan, random);
  return trace(
    checkout([t, end + 1], { "operation.id": id, $error: (plan.at(-1).how ?? plan.at(-1)) !== 200, ...values }, spans),
  );
}

export const healthy = (at) => order(at, [200]);

/** Builds healthy orders, except that while the fault lasts, an order follows the plan that `plant` returns for it. */
export const planted = (plant, options) => traffic((at) => order(at, (at.faulty && plant(at)) || [200]), options);
