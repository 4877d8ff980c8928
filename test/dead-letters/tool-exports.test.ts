// These inputs were written from each tool's source or manual, and are not recordings.
import { describe, expect, test } from "vitest";
import { base64, bigEndian, iso, jsonLines, kcatLine, rpkRecord } from "../support/exports";
import { T0 } from "../support/spans";
import { TestApp } from "../support/test-app";

/** Imports the file twice, and returns its one dead letter with its content. */
async function importOne(file, queue) {
  const app = await TestApp.open();
  expect(await app.import(file, queue)).toMatchObject({ deadLetters: 1, newDeadLetters: 1, problems: [] });
  expect(await app.import(file)).toMatchObject({ deadLetters: 1, newDeadLetters: 0 });
  const { deadLetter, content } = await app.ask("show", { id: 1 });
  return { app, found: { ...deadLetter, ...content } };
}

describe("Kafka", () => {
  const HEADERS = {
    "kafka_dlt-original-topic": "orders",
    "kafka_dlt-original-partition": bigEndian(4, 9),
    "kafka_dlt-original-offset": bigEndian(8, 44),
    "kafka_dlt-exception-message": "No café, sorry",
    "kafka_dlt-exception-stacktrace": "a.B: no\n\tat a.B.c(B.java:1)\nCaused by: a.C\n\t... 3 more\n",
  };
  const { value, headers: list } = rpkRecord(HEADERS);
  const wrap = (payload) => ({ payload, encoding: "text", schemaId: 0 });
  const kafkaUi = { Value: value, Offset: 3, Key: "k1", Partition: 0, Headers: HEADERS, Timestamp: iso(T0) };
  const akhq = { partition: 0, offset: 3, timestamp: iso(T0), key: "k1", value };
  const digits = { ...HEADERS, "kafka_dlt-original-partition": "9", "kafka_dlt-original-offset": "44" };
  const quote = (cell) => `"${(typeof cell === "object" ? JSON.stringify(cell) : String(cell)).replaceAll('"', '""')}"`;
  const printed = list.map((each) => `${each.key}:${each.value}`).join();

  test.each([
    ["rpk", JSON.stringify(rpkRecord(HEADERS), null, 2)],
    ["rpk, with the records in a list", [rpkRecord(HEADERS)]],
    ["AKHQ's download", [{ ...akhq, headers: rpkRecord(digits).headers }]],
    ["AKHQ's API", { results: [{ ...akhq, topic: { name: "orders-dlt" }, headers: HEADERS }], size: 1 }],
    ["Kafka UI", JSON.stringify(kafkaUi, null, "\t")],
    ["Kafka UI's API", { type: "MESSAGE", message: { ...akhq, value: undefined, content: value, headers: HEADERS } }],
    [
      "Redpanda Console",
      [
        {
          partitionID: 0,
          offset: 3,
          timestamp: T0,
          headers: list.map((each) => ({ key: each.key, value: wrap(each.value) })),
          key: wrap("k1"),
          value: wrap(JSON.parse(value)),
        },
      ],
    ],
    ["a table", `${Object.keys(kafkaUi)}\n${Object.values(kafkaUi).map(quote)}\n`],
    [
      "kafka-console-consumer",
      `CreateTime:${T0}\tPartition:0\tOffset:3\t${printed}\tk1\t${value}\nProcessed a total of 1 messages\n`,
    ],
  ])("%s gives every fact, and the same dead letter as kcat", async (_, file) => {
    const { app, found } = await importOne(file, "orders-dlt");
    expect(found).toMatchObject({
      queue: "orders-dlt",
      origin: "orders",
      messageId: "9:44",
      reason: "No café, sorry",
      deadAt: T0,
      timeOf: "death",
      payload: value,
      headers: { "kafka_dlt-exception-stacktrace": HEADERS["kafka_dlt-exception-stacktrace"] },
    });
    const other = await TestApp.open();
    await other.import(kcatLine(HEADERS));
    expect((await other.import(file, "orders-dlt")).newDeadLetters).toBe(0);
    expect((await app.import(kcatLine(HEADERS))).newDeadLetters).toBe(0);
  });

  test("an offset that rpk damaged is reported as missing, and a later export supplies it", async () => {
    const app = await TestApp.open();
    const withOffset = (offset) => ({ ...HEADERS, "kafka_dlt-original-offset": offset });
    const damaged = [rpkRecord(withOffset("\0\0\0\0\0\0\x03\uFFFD"))];
    expect((await app.import(damaged)).lacking).toEqual({ reason: 0, origin: 0, time: 0, id: 1, payload: 0 });
    for (const file of [kcatLine(withOffset(bigEndian(8, 1000))), damaged]) await app.import(file);
    expect(await app.all()).toMatchObject([{ messageId: "9:1000" }]);
  });

  test("records without a topic that differ only in their values are distinct", async () => {
    const app = await TestApp.open();
    for (const Value of ["a", "b"]) await app.import({ ...kafkaUi, Value });
    expect(await app.all()).toHaveLength(2);
  });

  test("the console's records may lack headers, keys and values, and one without an offset is named", async () => {
    const app = await TestApp.open();
    const lines = ["Partition:0\tOffset:1\tNO_HEADERS\tnull\t{\n}", "Partition:0\tOffset:2\ta:b\tk\tnull", "value"];
    const imported = await app.import(lines.map((line) => `CreateTime:${T0}\t${line}\n`).join(""));
    expect(imported).toMatchObject({ deadLetters: 2, lacking: { payload: 1 }, problems: [{ line: 4 }] });
    expect((await app.ask("show", { id: 1 })).content).toMatchObject({ payload: "{\n}", headers: {} });
  });

  test("a line of a log that names a partition and an offset is no dead letter", async () => {
    const imported = await (await TestApp.open()).import({ message: "committed", partition: 0, offset: 3 });
    expect(imported.deadLetters).toBe(0);
  });
});

describe("Pub/Sub", () => {
  const payload = '{"q":"???>"}';
  const attributes = {
    CloudPubSubDeadLetterSourceDeliveryCount: "5",
    CloudPubSubDeadLetterSourceSubscription: "pack",
    CloudPubSubDeadLetterSourceTopicPublishTime: iso(T0 - 60_000),
  };
  const message = { data: base64(payload), attributes, messageId: "71", publishTime: iso(T0) };
  const push = { message, subscription: "projects/shop/subscriptions/pack-dead" };

  test.each([
    ["gcloud", [{ ackId: "a", message: { ...message, data: Buffer.from(payload).toString("base64url") } }]],
    ["the REST API", { receivedMessages: [{ ackId: "a", message }] }],
    ["a push", push],
    ["a CloudEvent", { specversion: "1.0", id: "71", data: push }],
    ["Node's client", [{ id: "71", data: Buffer.from(payload), attributes, publishTime: new Date(T0) }]],
    ["Node's v1 client", [{ message: { ...message, publishTime: { seconds: String(T0 / 1000), nanos: 0 } } }]],
    ["Python's client", jsonLines({ message_id: "71", data: payload, attributes, publish_time: iso(T0) })],
    ["Go's client", jsonLines({ ID: "71", Data: message.data, Attributes: attributes, PublishTime: iso(T0) })],
  ])("%s gives every fact", async (_, file) => {
    const { app, found } = await importOne(file);
    expect(found).toMatchObject({ origin: "pack", messageId: "71", attempts: 5, deadAt: T0, timeOf: "death", payload });
    expect((await app.import(push)).newDeadLetters).toBe(0);
  });
});

describe("Sidekiq", () => {
  const job = {
    class: "ReceiptJob",
    args: [7],
    queue: "mail",
    jid: "b4a577edbccf1d805744efa9",
    error_class: "Net::ReadTimeout",
    error_message: "Net::ReadTimeout with socket",
    failed_at: T0 / 1000 - 900.5,
    retried_at: T0 / 1000,
    retry_count: 2,
  };
  const wrapped = { job_class: "ReceiptJob", job_id: "aj-1", arguments: [7], executions: 0 };

  test.each([
    ["the dead set", jsonLines(job)],
    ["the dead set of Sidekiq 8, in milliseconds", jsonLines({ ...job, retried_at: T0 })],
    ["an entry from the API", [{ args: null, item: job, value: JSON.stringify(job), queue: "mail", score: 1.9e9 }]],
    ["Active Job's wrapper", [{ ...job, class: "Sidekiq::ActiveJob::Wrapper", args: [wrapped] }]],
  ])("%s gives every fact", async (_, file) => {
    expect((await importOne(file)).found).toMatchObject({
      origin: "mail",
      messageId: job.jid,
      reason: "Net::ReadTimeout with socket",
      attempts: 3,
      deadAt: T0,
      payload: "[7]",
      headers: { class: "ReceiptJob" },
    });
  });
});

test("a Lambda event from an SNS topic of dead letters gives every fact that it has", async () => {
  const Sns = {
    MessageId: "n1",
    TopicArn: "arn:aws:sns:eu-west-1:1:dead",
    Message: "{}",
    Timestamp: iso(T0),
    MessageAttributes: { ErrorMessage: { Type: "String", Value: "boom" } },
  };
  const { found } = await importOne({ Records: [{ EventSource: "aws:sns", Sns }] });
  expect(found).toMatchObject({ queue: "dead", messageId: "n1", reason: "boom", deadAt: T0, payload: "{}" });
});
