import kafkajs from "kafkajs";
import { expect, onTestFinished, test } from "vitest";
import { eventually, UNWATCHED, watchSource } from "../support/operator";
import { lacksProgram, startKafka } from "../support/servers";

test.skipIf(lacksProgram("kcat"))(
  "Kafka, against a stand-in: no application's offset moves, and a replay keeps key and bytes",
  async () => {
    const cluster = await startKafka();
    const kafka = new kafkajs.Kafka({ brokers: [cluster.url], logLevel: kafkajs.logLevel.NOTHING });
    const [producer, admin, consumer] = [
      kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner }),
      kafka.admin(),
      kafka.consumer({ groupId: "shop", maxWaitTimeInMs: 100 }),
    ];
    onTestFinished(() =>
      Promise.allSettled([producer, admin, consumer].map((each) => each.disconnect())).then(cluster.stop),
    );
    await Promise.all([producer, admin, consumer].map((each) => each.connect()));
    const value = Buffer.of(0, 255, 254);
    const headers = { "kafka_dlt-original-topic": "orders", "kafka_dlt-exception-message": "deadlock", tenant: "acme" };
    const park = (key) => producer.send({ topic: "orders-dlt", messages: [{ key, value, headers }] });
    await producer.send({ topic: "orders", messages: [{ value: "makes the topic" }] });
    await park("k1");
    const received = [];
    await consumer.subscribe({ topic: "orders", fromBeginning: true });
    const consuming = consumer.run({
      eachMessage: async ({ message }) => void (message.key && received.push(message)),
    });

    const operator = await watchSource({ type: "kafka", brokers: cluster.url, queue: "orders-dlt" });
    await operator.sees({ depth: 1 });
    await park("k2");
    await operator.sees({ depth: 2, causes: [{ cause: "deadlock" }] });
    await operator.dlq(...UNWATCHED);
    expect(await operator.dlq("start", "1", "--wait")).toContain("2 sent");
    await consuming;
    await eventually(() => expect(received.map(({ key }) => String(key)).sort()).toEqual(["k1", "k2"]));
    expect([received[0].value, Object.keys(received[0].headers)]).toEqual([
      value,
      ["tenant", "attempt.kind", "goodput.replay_of"],
    ]);
    const [{ partitions }] = await admin.fetchOffsets({ groupId: "shop", topics: ["orders-dlt"] });
    expect(new Set(partitions.map(({ offset }) => offset))).toEqual(new Set(["-1"]));

    // An empty topic under the same name stands for one whose records have passed their retention.
    Object.assign(operator.config.deadLetters.sources[0], { name: "orders-dlt", queue: "emptied" });
    await admin.fetchTopicMetadata({ topics: ["emptied"] });
    await operator.restart();
    await operator.dlq(...UNWATCHED);
    expect(await operator.dlq("start", "2", "--wait")).toContain("2 sent");
    await eventually(() => expect(received.map((message) => message.value)).toEqual([value, value, value, value]));
  },
);
