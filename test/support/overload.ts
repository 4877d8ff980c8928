// Plays a callee with one worker and a queue, which callers can push into a metastable failure.
import { charge, checkout, handled, trace } from "./spans";
import { END, ONSET } from "./traffic";

const [WORK_MS, TIMEOUT_MS, STALL_MS, QUEUE_LIMIT] = [100, 1000, 10_000, 45];

/**
 * The callee serves 10 requests a second, and stops for 10 s at ONSET. Demand is 8 a second, and each caller makes up to
 * `triesAt(time)` tries. A full queue drops requests without an answer. Every fourth order is a small tenant's renewal.
 */
export function overload({ triesAt = (_time) => 2, reportsWaits = true, values = {} } = {}) {
  const orders = Array.from({ length: END / 125 }, (_, number) => ({ number, t: 125 * number, calls: [] }));
  const arrivals = orders.map((order) => ({ order, at: order.t + 1 }));
  const starts = [];
  for (let next = arrivals.shift(); next; next = arrivals.shift()) {
    const { order, at } = next;
    const free = Math.max(at + 1, (starts.at(-1) ?? -Infinity) + WORK_MS);
    const start = free >= ONSET && free < ONSET + STALL_MS ? ONSET + STALL_MS : free;
    const isAdmitted = (starts.at(-QUEUE_LIMIT) ?? 0) <= at;
    if (isAdmitted) starts.push(start);
    order.ok = isAdmitted && start + WORK_MS < at + TIMEOUT_MS;
    order.end = order.ok ? start + WORK_MS + 1 : at + TIMEOUT_MS;
    const wait = reportsWaits ? { "attempt.queued_ms": start - at - 1 } : {};
    const served = handled([reportsWaits ? at + 1 : start, start + WORK_MS], 200, { ...wait, ...values });
    order.calls.push(charge([at, order.end], order.ok ? 200 : "TimeoutError", values, isAdmitted ? [served] : []));
    if (order.ok || order.calls.length >= triesAt(order.end)) continue;
    const later = arrivals.findIndex((other) => other.at > order.end + 10);
    arrivals.splice(later < 0 ? arrivals.length : later, 0, { order, at: order.end + 10 });
  }
  return orders.flatMap(({ number, t, end, ok, calls }) => {
    const [name, tenant] = number % 4 ? ["checkout", "large"] : ["renew", "small"];
    const tags = { "operation.id": `order-${number}`, "operation.name": name, "operation.tenant": tenant };
    return trace(checkout([t, end + 1], { ...tags, $error: !ok, ...values }, calls));
  });
}
