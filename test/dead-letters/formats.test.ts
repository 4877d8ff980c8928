import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { detectCsvLayout } from "../../lib/brokers/formats/csv-columns";
import { envelope } from "../support/envelope";
import { T0 } from "../support/spans";
import { TestApp } from "../support/test-app";

const lines = (...records) => records.map((record) => JSON.stringify(record)).join("\n");
const rabbit = (headers, more = {}) => ({
  payload: "{}",
  payload_encoding: "string",
  payload_bytes: 2,
  exchange: "dlx",
  properties: { message_id: "m1", headers },
  ...more,
});
const death = (queue, reason) => ({ queue, reason, count: 2, time: T0 / 1000 });
const kcat = (headers) => ({
  topic: "orders-dlt",
  partition: 0,
  offset: 7,
  tstype: "create",
  ts: T0,
  broker: 1,
  headers,
  key: null,
  payload: "{}",
});
const SQS = { SentTimestamp: String(T0), DeadLetterQueueSourceArn: "arn:aws:sqs:eu-west-1:1:orders" };
const JOB = {
  name: "ship",
  data: [1],
  opts: {},
  id: "12",
  attemptsMade: 3,
  finishedOn: T0,
  queueQualifiedName: "bull:orders",
  failedReason: "boom 1",
};

// kcat writes these bytes raw: offset 1000 ends in 0xe8, which is not UTF-8.
const SPRING = Buffer.from(
  lines(
    kcat([
      ...[
        "kafka_dlt-original-topic",
        "orders",
        "kafka_dlt-original-partition",
        "\0\0\0\x02",
        "kafka_dlt-original-offset",
        "\0\0\0\0\0\0\x03\xe8",
      ],
      ...[
        "kafka_dlt-exception-cause-fqcn",
        "java.lang.IllegalStateException",
        "kafka_dlt-exception-message",
        "Listener failed; caf\xc3\xa9 shut",
        "empty",
        null,
      ],
    ]),
  ),
  "latin1",
);

test.each([
  [
    "RabbitMQ, after a wait queue",
    [rabbit({ "x-death": [death("orders.wait", "expired"), death("orders", "rejected")] })],
    { queue: "dlx", messageId: "m1", cause: "rejected in orders", attempts: 2 },
  ],
  [
    "RabbitMQ, parked by Spring",
    [
      rabbit({
        "x-exception-message": "boom 7",
        "x-original-routingKey": "orders",
        "x-death": [death("orders", "rejected")],
      }),
    ],
    { cause: "boom …" },
  ],
  [
    "the SQS command line",
    { Messages: [{ MessageId: "m1", ReceiptHandle: "r", Body: "x", Attributes: SQS }] },
    { queue: "orders dead letters", cause: "No reason given", timeOf: "sending" },
  ],
  [
    "a Lambda event",
    {
      Records: [
        {
          messageId: "m1",
          eventSource: "aws:sqs",
          eventSourceARN: "arn:aws:sqs:r:1:dead",
          body: "x",
          attributes: SQS,
          messageAttributes: { ErrorMessage: { stringValue: "boom" } },
        },
      ],
    },
    { queue: "dead", cause: "boom" },
  ],
  [
    "kcat with Spring's headers",
    SPRING,
    { queue: "orders-dlt", messageId: "2:1000", cause: "IllegalStateException: café shut" },
  ],
  [
    "kcat with Connect's headers",
    lines(
      kcat(
        Object.entries({
          topic: "orders",
          partition: "1",
          offset: "44",
          "exception.class.name": "a.DataException",
          "exception.message": "bad row",
        }).flatMap(([name, value]) => [`__connect.errors.${name}`, value]),
      ),
    ),
    { messageId: "1:44", cause: "DataException: bad row" },
  ],
  ["BullMQ", [JOB], { queue: "orders", messageId: "12", cause: "boom …", attempts: 3 }],
  ["BullMQ, a job to a line", lines(JOB), { messageId: "12" }],
  [
    "Service Bus in JavaScript",
    [
      {
        messageId: "m1",
        body: { a: 1 },
        sequenceNumber: { low: 5, high: 0 },
        enqueuedTimeUtc: new Date(T0),
        deadLetterSource: "orders",
        deadLetterReason: "MaxDeliveryCountExceeded",
      },
    ],
    { cause: "MaxDeliveryCountExceeded in orders" },
  ],
  [
    "Service Bus in .NET",
    [
      {
        MessageId: "m1",
        Body: "x",
        EnqueuedTime: "2026-06-01T02:00:00.0000000+02:00",
        DeadLetterSource: "orders",
        DeadLetterReason: "Bad",
        DeadLetterErrorDescription: "row 9",
      },
    ],
    { cause: "Bad: row …" },
  ],
  [
    "an envelope, whose last error says more than its reason",
    {
      source_queue: "orders",
      original_message: "x",
      retry_metadata: {
        failure_reason: "max_retries_exceeded",
        retry_history: [{ attempt: 1, duration_ms: 5, error: "deadlock" }],
        dlq_timestamp: "2026-06-01T00:00:00",
      },
    },
    { cause: "deadlock", messageId: null },
  ],
  ["gzip", gzipSync(JSON.stringify([JOB])), { messageId: "12" }],
])("%s is read, and importing it again adds nothing", async (_, file, expected) => {
  const app = await TestApp.open();
  expect(await app.import(file)).toMatchObject({ deadLetters: 1, newDeadLetters: 1, problems: [] });
  expect(await app.import(file)).toMatchObject({ deadLetters: 1, newDeadLetters: 0 });
  expect(await app.all()).toMatchObject([{ origin: "orders", deadAt: T0, ...expected }]);
});

test("identical messages in one export are distinct, and absence from a later one resolves nothing", async () => {
  const app = await TestApp.open();
  const added = async (count) => (await app.import(Array(count).fill(rabbit({})))).newDeadLetters;
  expect([await added(2), await added(1), await added(3), (await app.ask("summary")).depth]).toEqual([2, 0, 1, 3]);
});

test("naming the queue later renames its messages, and the same message in a second queue is another", async () => {
  const app = await TestApp.open();
  for (const queue of [undefined, "a", "b"]) await app.import([rabbit({})], queue);
  expect((await app.all()).map(({ queue }) => queue)).toEqual(["a", "b"]);
});

test("a broken record is named, and its neighbours are kept", async () => {
  const file = [
    lines(envelope("a")),
    lines({ ...envelope("b"), dlq_timestamp: "soon" }),
    lines(envelope("d")).slice(0, 44),
    lines(envelope("c")),
  ].join("\n");
  const { deadLetters, problems } = await (await TestApp.open()).import(file);
  expect([deadLetters, problems.map(({ line }) => line)]).toEqual([2, [2, 3]]);
});

describe("a payload", () => {
  const importContent = async (message, config) => {
    const app = await TestApp.open(config);
    await app.import([rabbit({ note: "for ana@example.com" }, message)]);
    return (await app.ask("show", { id: 1 })).content;
  };

  test("that is binary is not kept", async () => {
    const payload = gzipSync("ana@example.com").toString("base64");
    expect(await importContent({ payload, payload_encoding: "base64", payload_bytes: 35 })).toMatchObject({
      payload: null,
      bytes: 35,
      headers: { note: "for [email]" },
    });
  });

  test("that was cut inside a card number shows none of it", async () => {
    expect(await importContent({ payload: '{"card":"4111 1111 1111 11', payload_bytes: 900 })).toMatchObject({
      payload: '{"card":"',
      cut: true,
    });
  });

  test("is masked across the place where it is shortened", async () => {
    expect(
      (await importContent({ payload: `${"x ".repeat(4092)}ana@example.com ${"y ".repeat(9000)}`, payload_bytes: 0 }))
        .payload,
    ).not.toContain("ana");
  });

  test("can be left out", async () => {
    expect(await importContent({}, { deadLetters: { payloads: "omitted" } })).toMatchObject({
      payload: null,
      headers: {},
    });
  });
});

describe("CSV", () => {
  test("a line of prose under the table is named, and is no dead letter", async () => {
    const imported = await (await TestApp.open()).import(
      "queue,message_id,reason\norders.dlq,m1,timed out\nExported by the console\n",
    );
    expect(imported).toMatchObject({
      deadLetters: 1,
      problems: [{ line: 3, cause: expect.stringContaining("one cell") }],
    });
  });

  test("columns that any table can have do not make a file of dead letters", () => {
    const isRead = (header) => detectCsvLayout(Buffer.from(`${header}\n`)) !== undefined;
    expect(["id,time,amount", "ID,Source,Created At", "error,amount"].map(isRead)).toEqual([false, false, false]);
    expect(["id,error", "message_id,time", "source,failed_at"].map(isRead)).toEqual([true, true, true]);
  });

  const CLEAN = 'message_id,queue,error,failed_at,payload\nm1,orders,"no, thanks",2026-06-13T14:05:00Z,"{""a"":1}"\n';
  const withTime = (time) => CLEAN.replace("2026-06-13T14:05:00Z", time);

  test.each([
    [
      "with a BOM, CRLF, a title and blank rows",
      `\uFEFFDead letters, June\r\n\r\n${CLEAN.replaceAll("\n", "\r\n,,,,\r\n")}`,
    ],
    [
      "with semicolons and other names",
      'Message ID; Queue;Error;Failed At;Payload\nm1;orders;no, thanks;13.06.2026 14:05;"{""a"":1}"',
    ],
    ["with tabs", 'id\tqueue\treason\ttime\tbody\nm1\torders\tno, thanks\t1781359500\t{"a":1}'],
    ...["6/13/2026 2:05 PM", "13/06/2026 14:05", "2026/06/13 16:05:00 +02", "13 Jun 2026 14:05", "1781359500000"].map(
      (time) => [`dated ${time}`, withTime(time)],
    ),
  ])("%s is the same message as in the clean file", async (_, file) => {
    const app = await TestApp.open();
    await app.import(CLEAN);
    expect(await app.import(file)).toMatchObject({ deadLetters: 1, newDeadLetters: 0, problems: [] });
  });

  test.each([
    [withTime("06/07/2026 14:05"), "is ambiguous"],
    [CLEAN.replace('"no, thanks"', "no, thanks"), "has 6 cells"],
    [CLEAN.replace('}"', "}"), "quote is not closed"],
  ])("says what is wrong with a row", async (file, cause) => {
    expect((await (await TestApp.open()).import(file)).problems).toEqual([
      { line: 2, cause: expect.stringContaining(cause) },
    ]);
  });
});
