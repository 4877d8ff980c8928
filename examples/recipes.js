// Recipes for goodput/instrument. The tests run each of them against the real library.
import { Queue, Worker } from "bullmq";
import { ConsecutiveBreaker, ConstantBackoff, circuitBreaker, handleAll, retry } from "cockatiel";
import { attempt, carry, deliver, effect, operation } from "goodput/instrument";
import pRetry from "p-retry";

export function withPRetry(order, charge) {
  return operation({ id: order.id, name: "checkout", deadline: Date.now() + 5000 }, () =>
    pRetry((number) => attempt({ number, name: "charge" }, () => charge(order)), { retries: 2, minTimeout: 10 }),
  );
}

const retrying = retry(handleAll, { maxAttempts: 2, backoff: new ConstantBackoff(10) });
const breaker = circuitBreaker(handleAll, { halfOpenAfter: 10_000, breaker: new ConsecutiveBreaker(2) });

// The breaker goes inside the attempt, so that a try which the breaker refuses is recorded too.
export function withCockatiel(order, charge) {
  return operation({ id: order.id, name: "checkout" }, () =>
    retrying.execute((retried) =>
      attempt({ number: retried.attempt + 1, name: "charge" }, () => breaker.execute(() => charge(order))),
    ),
  );
}

export function withBullMq(connection, ship) {
  const queue = new Queue("shipments", { connection });
  const enqueue = (order) =>
    operation({ id: order.id, name: "ship", async: true }, () =>
      queue.add("ship", { order, carrier: carry() }, { attempts: 3 }),
    );
  const worker = new Worker(
    "shipments",
    ({ data }) =>
      deliver("shipments", data.carrier, async () => effect((await ship(data.order)) ? "committed" : "deduplicated")),
    { connection },
  );
  return { queue, worker, enqueue };
}
