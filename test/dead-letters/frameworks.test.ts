// These inputs were written from each framework's source, and are not recordings.
import { describe, expect, test } from "vitest";
import { readMessage } from "../../lib/brokers/formats";
import { readKafkaMessage } from "../../lib/brokers/formats/kafka";
import { isFailureHeader } from "../../lib/brokers/frameworks";
import { maskMessage } from "../../lib/dead-letters/ingest/masked-message";
import { base64, bigEndian, CARRIERS, iso } from "../support/exports";
import { T0 } from "../support/spans";

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
const TRACEPARENT = `00-${TRACE}-00f067aa0ba902b7-01`;

function read(file, operationId = []) {
  const [record] = file.Messages ?? file;
  const { described, content } = maskMessage(readMessage(record), { payloads: "masked", operationId }, 0);
  return { ...described, ...JSON.parse(content) };
}

const NSERVICEBUS = {
  "NServiceBus.MessageId": "nsb-1",
  "NServiceBus.FailedQ": "orders@machine",
  "NServiceBus.TimeOfFailure": "2026-06-01 00:00:00:000123 Z",
  "NServiceBus.ExceptionInfo.ExceptionType": "System.ArgumentException",
  "NServiceBus.ExceptionInfo.Message": "No such street",
  traceparent: TRACEPARENT,
};
const FAILURE = {
  origin: "orders",
  reason: "ArgumentException: No such street",
  deadAt: T0,
  timeOf: "death",
  clues: { traceId: TRACE },
};

describe.each(Object.entries(CARRIERS))("on %s", (_, carry) => {
  test("MassTransit's headers and envelope give the failure", () => {
    const headers = {
      "MT-Reason": "fault",
      "MT-Fault-ExceptionType": "System.ArgumentException",
      "MT-Fault-Message": "No such street",
      "MT-Fault-InputAddress": "rabbitmq://host/shop/orders?bind=true",
      "MT-Fault-Timestamp": "2026-06-01T00:00:00.0001234Z",
      "MT-Fault-RetryCount": 2,
    };
    const envelope = {
      messageId: "mt-1",
      messageType: ["urn:message:Shop:Order"],
      message: {},
      expirationTime: iso(T0 + 5000),
      headers: { "MT-Activity-Id": TRACEPARENT },
    };
    expect(read(carry(headers, JSON.stringify(envelope)))).toMatchObject({
      ...FAILURE,
      messageId: "mt-1",
      attempts: 3,
      clues: { traceId: TRACE, deadline: T0 + 5000 },
    });
  });

  test("NServiceBus's headers give the failure", () => {
    expect(read(carry(NSERVICEBUS))).toMatchObject({ ...FAILURE, messageId: "nsb-1" });
  });

  test("Celery's headers give the task's id, tries and expiry", () => {
    const headers = { lang: "py", task: "shop.ship", id: "task-1", retries: 3, expires: "2026-06-01T02:00:00+02:00" };
    expect(read(carry(headers))).toMatchObject({ messageId: "task-1", attempts: 4, clues: { deadline: T0 } });
  });

  test("an application's own headers called id and retries say nothing", () => {
    const { messageId, attempts } = read(carry({ id: "7", retries: 3 }));
    expect([messageId === "7", attempts]).toEqual([false, null]);
  });
});

const notify = (Message, MessageAttributes = {}) => ({
  Type: "Notification",
  TopicArn: "arn:aws:sns:eu-west-1:1:orders",
  Message,
  MessageAttributes,
});
const TRACED = { traceparent: { Type: "String", Value: TRACEPARENT } };

test.each([
  ["SNS", {}, notify('{"sku":1}', TRACED), { messageId: "broker-id", clues: { traceId: TRACE } }],
  [
    "SNS in a Lambda event",
    { ErrorMessage: "boom" },
    { Records: [{ EventSource: "aws:sns", Sns: notify('{"sku":1}', TRACED) }] },
    { reason: "boom", clues: { traceId: TRACE } },
  ],
  [
    "Lambda's on-failure destination",
    {},
    {
      timestamp: iso(T0),
      requestContext: { requestId: "r1", condition: "RetriesExhausted", approximateInvokeCount: 3 },
      requestPayload: { Records: [{ Sns: notify('{"sku":1}') }] },
      responsePayload: { errorType: "TypeError", errorMessage: "boom" },
    },
    { reason: "TypeError: boom", attempts: 3, deadAt: T0, timeOf: "death" },
  ],
  ["NServiceBus", {}, { Headers: NSERVICEBUS, Body: base64('{"sku":1}'), S3BodyKey: null }, FAILURE],
  ["NServiceBus's attribute", { "NServiceBus.AmazonSQS.Headers": JSON.stringify(NSERVICEBUS) }, { sku: 1 }, FAILURE],
  [
    "Celery",
    {},
    base64(
      JSON.stringify({
        body: base64('{"sku":1}'),
        headers: { lang: "py", task: "shop.ship", id: "task-1", retries: 0 },
        properties: { body_encoding: "base64", delivery_info: {} },
      }),
    ),
    { messageId: "task-1", attempts: null },
  ],
])("the envelope of %s is opened in an SQS message", (_, headers, body, expected) => {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  expect(read(CARRIERS.SQS(headers, text))).toMatchObject({ payload: '{"sku":1}', bytes: 9, cut: false, ...expected });
});

test("a configured operation id is found in the payload and in its envelope", () => {
  const file = CARRIERS.SQS({}, JSON.stringify({ ...notify('{"order":{"id":"o-1"}}'), Subject: "o-2" }));
  expect([["order.id"], ["Subject"]].map((names) => read(file, names).clues.operationId)).toEqual(["o-1", "o-2"]);
});

describe("on RabbitMQ", () => {
  const readRouted = (exchange, key, headers) =>
    read([{ ...CARRIERS.RabbitMQ(headers)[0], exchange, routing_key: key }]);
  const SPRING = { "x-exception-message": "boom", "x-original-exchange": "orders", "x-original-routingKey": "created" };

  test("Spring Cloud Stream's routing key names the queue, and Spring AMQP's does not", () => {
    expect(readRouted("DLX", "orders.packers", SPRING)).toMatchObject({ origin: "orders.packers", reason: "boom" });
    expect(readRouted("errors", "orders.failed", SPRING).origin).toBe("created");
  });

  test("a delay queue is not the source of a message that NServiceBus gave up on", () => {
    const deaths = [{ queue: "nsb.v2.delay-level-03", reason: "expired", count: 1, time: T0 / 1000 - 9 }];
    expect(readRouted("error", "", { ...NSERVICEBUS, "x-death": deaths })).toMatchObject(FAILURE);
  });

  test("MassTransit's skipped queue names the source queue", () => {
    expect(readRouted("orders_skipped", "", { "MT-Reason": "dead-letter" })).toMatchObject({
      origin: "orders",
      reason: expect.stringContaining("no consumer"),
    });
  });
});

const prefixed = (prefix, headers) => Object.entries(headers).map(([name, value]) => [prefix + name, value]);
const BINARY = { topic: "orders", partition: bigEndian(4, 2), offset: bigEndian(8, 1000) };
const DIGITS = { topic: "orders", partition: "2", offset: "1000" };
const STACK =
  "a.Wrapper: it failed\n\tat a.B.c(B.java:1)\nCaused by: java.net.ConnectException: refused\n\t... 3 more\n";
const ON_KAFKA = [
  [
    "Spring Kafka's retry topics",
    [
      ...prefixed("kafka_original-", BINARY),
      ...prefixed("kafka_original-", { topic: "orders-retry", partition: bigEndian(4, 0), offset: bigEndian(8, 5) }),
      ...prefixed("kafka_exception-", { message: "Listener method 'void a.B.c()' threw exception", stacktrace: STACK }),
      ["retry_topic-attempts", bigEndian(4, 4)],
    ],
    { attempts: 3 },
  ],
  [
    "Spring Cloud Stream",
    [
      ...prefixed("x-original-", BINARY),
      ...prefixed("x-exception-", {
        fqcn: "org.springframework.messaging.MessageHandlingException",
        message: "error occurred in message handler [a.B$1@5f1], failedMessage=GenericMessage [payload=byte[9]]",
        stacktrace: STACK,
      }),
    ],
    { group: "packers" },
  ],
  [
    "Quarkus",
    prefixed("dead-letter-", { ...DIGITS, reason: "refused", "exception-class-name": "java.net.ConnectException" }),
    {},
  ],
  [
    "Kafka Connect",
    prefixed("__connect.errors.", {
      ...DIGITS,
      "exception.message": "Tolerance exceeded in error handler",
      "exception.stacktrace": STACK,
    }),
    { time: { at: T0, of: "sending" } },
  ],
  [
    "Kafka Streams",
    prefixed("__streams.errors.", { ...DIGITS, exception: "java.net.ConnectException", message: "refused" }),
    { time: { at: T0, of: "sending" } },
  ],
];

test.each(ON_KAFKA)("%s gives a live record its source, order and reason", (_, pairs, expected) => {
  const headers = pairs.map(([name, value]) => [name, Buffer.from(value, "latin1")]);
  const record = { topic: "error.orders.packers", partition: 0, offset: 3n, timestamp: T0, headers };
  expect(readKafkaMessage({ ...record, key: Buffer.from("k"), body: Buffer.alloc(0) })).toMatchObject({
    origin: "orders",
    id: "2:1000",
    originPartition: 2,
    order: { position: "1000" },
    reason: "ConnectException: refused",
    time: { at: T0, of: "death" },
    ...expected,
  });
  expect(pairs.filter(([name]) => !isFailureHeader(name))).toEqual([]);
});

test("a replay drops failure details and spent counters, and keeps what the consumer needs", () => {
  const dropped = [
    "MT-Reason",
    "MT-Fault-Message",
    "MT-Redelivery-Count",
    "NServiceBus.Retries",
    "NServiceBus.FailedQ",
  ];
  const kept = ["MT-Fault-Address", "MT-MessageType", "NServiceBus.MessageId", "NServiceBus.EnclosedMessageTypes"];
  const general = ["__TypeId__", "kafka_correlationId", "traceparent", "task", "id", "retries", "x-original-user"];
  expect([...dropped, ...kept, ...general].filter(isFailureHeader)).toEqual(dropped);
});

test("no value in any field of an envelope makes its message unreadable", () => {
  const envelopes = [
    notify("x", { a: { Type: "Binary", Value: "eA==" } }),
    { messageId: "m", messageType: ["urn:message:A", "b"], expirationTime: "x", headers: { "MT-Fault-RetryCount": 1 } },
    { Headers: NSERVICEBUS, Body: "eA==" },
    { body: "x", headers: { task: "a", retries: 1, expires: "x" }, properties: { delivery_info: {} } },
    { requestContext: { condition: "x", approximateInvokeCount: 1 }, requestPayload: 1, timestamp: "x" },
  ];
  const values = ["null", "[]", "-1", '{"toString":1}', `${"[".repeat(20_000)}${"]".repeat(20_000)}`];
  for (const text of envelopes.map((envelope) => JSON.stringify(envelope)))
    for (const { index, 0: scalar } of text.matchAll(/(?<=[:[,])(?:"[^"]*"|\d+)(?=[,}\]])/g))
      for (const value of values) {
        const body = text.slice(0, index) + value + text.slice(index + scalar.length);
        expect(read(CARRIERS.SQS({}, body)).format).toBe("sqs");
      }
});
