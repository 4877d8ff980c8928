import { startKafkaBroker } from "../../../test/support/kafka/broker";
import type { Scenario } from "../../harness/run";
import { Instance, startDatabase, type Variant } from "../services";
import { type Route, sendToRoutes, warmUp } from "./traffic";

const QUEUES = ["receipts", "shipments"];

export const jobs = (variant: Variant): Scenario => ({
  about:
    "Receipts go through RabbitMQ, and shipments through Kafka. Of every five jobs, three succeed, one succeeds on " +
    "its second delivery, and one fails three times and is dead-lettered.",
  async play(run) {
    const [database, rabbitMq, kafka] = await Promise.all([
      startDatabase(run),
      run.startRabbitMq(),
      startKafkaBroker().then((broker) => run.keep(broker)),
    ]);
    const env = { ...database.env, SPRING_RABBITMQ_ADDRESSES: rabbitMq, SPRING_KAFKA_BOOTSTRAPSERVERS: kafka };
    const [shop, worker] = await Promise.all([
      Instance.start(run, variant, "shop", { env, profiles: ["queues"] }),
      Instance.start(run, variant, "worker", { env, profiles: ["queues"] }),
    ]);
    for (const queue of QUEUES) worker.setFaults(queue, "ok", "throw ok", "ok", "throw", "ok");
    const routes = QUEUES.map(
      (queue): Route =>
        (id) =>
          shop.makeRequest(`POST /${queue}`, id),
    );
    const waitForRuns = (runs: number): Promise<void> =>
      run.waitUntil(`each queue has had ${runs} runs`, (truth) =>
        QUEUES.every((queue) => {
          const { done = 0, failed = 0, redeliveries = 0 } = truth.jobs[queue] ?? {};
          return done + failed + redeliveries === runs;
        }),
      );
    await warmUp(run, routes);
    await waitForRuns(1);
    await sendToRoutes(run, routes, { seconds: 10, perSecond: 3 });
    // Every five jobs make eight runs.
    await waitForRuns(1 + (30 / 5) * 8);
  },
});
