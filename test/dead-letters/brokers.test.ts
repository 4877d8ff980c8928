import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { SQS } from "@aws-sdk/client-sqs";
import { Queue, Worker } from "bullmq";
import { buildApp } from "fauxqs";
import kafkajs from "kafkajs";
import { expect, onTestFinished, test } from "vitest";
import { eventually, Operator } from "../support/operator";
import { run } from "../support/product";
import { lacksProgram, startKafka, startRedis } from "../support/servers";

const UNWATCHED = ["plan", "--all", "--override", "a test", "--unwatched"];
const live = (source) => Operator.start({ deadLetters: { sources: [{ pollSeconds: 0.3, replay: true, ...source }] } });

test.skipIf(lacksProgram("redis-server"))(
  "BullMQ, on a real Redis: an export is matched to its jobs, and only then are they retried",
  async () => {
    const redis = await startRedis();
    const connection = { url: redis.url };
    const queue = new Queue("mail", { connection, streams: { events: { maxLen: 77 } } });
    const tries = [];
    const handle = async ({ data }) => {
      if (tries.push(data.to) <= 3 || data.to === "c") throw new Error("connect ECONNREFUSED");
    };
    const worker = new Worker("mail", handle, { connection });
    onTestFinished(() => Promise.all([queue.close(), worker.close()]).then(redis.stop));
    for (const to of ["a", "b", "c"]) await Promise.all([once(worker, "failed"), queue.add("send", { to })]);
    const exported = JSON.stringify(await queue.getFailed());

    const operator = await live({ type: "bullmq", url: "redis://127.0.0.1:1", queue: "mail" });
    await run(["import", "-", "--data", operator.product.data], {}, Buffer.from(exported));
    expect(await operator.dlq(...UNWATCHED)).toContain("3: its original has not been found");
    await operator.sees({ queues: [{ source: { failure: expect.stringContaining("ECONNREFUSED") } }] });

    operator.config.deadLetters.sources[0].url = redis.url;
    await operator.restart();
    await operator.sees({ depth: 3, queues: [{ source: { depth: 3, failure: null } }] });
    await operator.dlq(...UNWATCHED);
    await operator.dlq("start", "2", "--wait");
    await operator.sees({ depth: 3, upTo: 4, queues: [{ source: { depth: 1 } }] });
    expect([tries.slice(3).sort(), (await queue.getMeta()).maxLenEvents]).toEqual([["a", "b", "c"], 77]);
  },
);

test("SQS, against a stand-in: Goodput receives no message unless asked, and custody keeps every attribute", async () => {
  const app = buildApp({ logger: false });
  const endpoint = await app.listen({ host: "127.0.0.1", port: 0 });
  const settings = {
    region: "us-east-1",
    endpoint,
    credentials: { accessKeyId: "test", secretAccessKey: "not-a-real-key" },
  };
  const sqs = new SQS(structuredClone(settings));
  onTestFinished(() => sqs.destroy() ?? app.close());
  const [url, target] = await Promise.all(
    ["orders-dlq", "orders"].map(async (QueueName) => (await sqs.createQueue({ QueueName })).QueueUrl),
  );
  const MessageAttributes = {
    n: { DataType: "Number", StringValue: "7" },
    raw: { DataType: "Binary", BinaryValue: Uint8Array.of(255, 0) },
  };
  for (let at = 0; at < 25; at++) await sqs.sendMessage({ QueueUrl: url, MessageBody: `é${at}`, MessageAttributes });
  const receive = async (QueueUrl) =>
    (
      await sqs.receiveMessage({
        QueueUrl,
        VisibilityTimeout: 0,
        MessageSystemAttributeNames: ["All"],
        MessageAttributeNames: ["All"],
      })
    ).Messages[0];

  const operator = await live({ type: "sqs", url, origin: "orders", ...settings });
  await operator.sees({ depth: 0, queues: [{ queue: "orders-dlq", source: { depth: 25, needsCustody: true } }] });
  await setTimeout(700);
  expect((await receive(url)).Attributes.ApproximateReceiveCount).toBe("1");

  for (const action of ["take", "return", "take"])
    expect(await operator.dlq("custody", action, "orders-dlq")).toContain("25 messages");
  await operator.sees({ depth: 25, upTo: 25, queues: [{ source: { depth: 0 } }] });
  await operator.dlq(...UNWATCHED);
  expect(await operator.dlq("start", "1", "--wait")).toContain("25 sent");
  expect(await receive(target)).toMatchObject({
    Body: expect.stringMatching(/^é\d+$/),
    MessageAttributes: { ...MessageAttributes, "attempt.kind": { StringValue: "replay" } },
  });

  await sqs.purgeQueue({ QueueUrl: target });
  expect(await operator.dlq("custody", "return", "orders-dlq", "--replay", "1")).toContain("Returned 25 messages");
  await operator.sees({ depth: 25, upTo: 25, queues: [{ source: { depth: 25 } }] });
  expect((await receive(url)).MessageAttributes).toMatchObject(MessageAttributes);
});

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

    const operator = await live({ type: "kafka", brokers: cluster.url, queue: "orders-dlt" });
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
