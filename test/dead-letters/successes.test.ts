// Each message here died 1 second in. A span without an error is not enough to say that its work was done.
import { expect, test } from "vitest";
import { revise } from "../../lib/dead-letters/records";
import { reviewVerdicts } from "../../lib/dead-letters/verdicts/review";
import { envelope } from "../support/envelope";
import { COMPLETE, failing, ghostOrder, ID, importAndJudge, refused } from "../support/ghost-order";
import { charge, client, consumer, deliver, handled, internal, publish, T0, trace } from "../support/spans";

const LATER = 9000;
const paid = (at) => charge([at + 1, at + 5], 201);
const quiet = (at, values = {}, calls = [paid(at)]) => deliver([at, at + 50], { ...ID, ...values }, calls);
const caught = (at, values) => quiet(at, values, [charge([at + 1, at + 5], "ECONNREFUSED")]);
const CLIENT = { $scope: "io.opentelemetry.rabbitmq-2.7" };
const settle = (name, at) => client(name, [at + 10, at + 11], CLIENT);
const job = (at, event) => quiet(at, { "bullmq.queue.name": "orders", $events: [[event]] });
const rabbit = (death = {}, headers = {}) => [
  {
    payload: "{}",
    payload_encoding: "string",
    properties: {
      message_id: "m1",
      headers: {
        "x-death": [{ queue: "orders", reason: "rejected", count: 1, time: T0 / 1000 + 1, ...death }],
        ...headers,
      },
    },
  },
];
const sqs = {
  Messages: [
    {
      MessageId: "m1",
      ReceiptHandle: "x",
      Attributes: { SentTimestamp: String(T0), DeadLetterQueueSourceArn: "arn:aws:sqs:eu-west-1:1:orders" },
    },
  ],
};
const ITERATOR = { $scope: "io.opentelemetry.aws-sdk-2.2" };
const deleted = (at) => client("Sqs.DeleteMessage", [at + 10, at + 11], { "rpc.method": "DeleteMessage" });

test.each([
  ["its only delivery has no error", [quiet(100)], rabbit()],
  ["its only delivery seems to follow its death", [quiet(LATER)], rabbit()],
  ["the last delivery before its death caught the error", [refused(), quiet(900)], rabbit()],
  ["the same, by the application's own account", [refused(), quiet(400)], envelope("gave up")],
  ["an earlier delivery handed it back without an error", [quiet(30), refused()], rabbit()],
  ["the delivery that killed it had no error either", [caught(100), quiet(LATER)], rabbit()],
  [
    "a call beneath the later delivery failed",
    [
      refused(),
      quiet(LATER, {}, [paid(LATER), charge([LATER + 9, LATER + 12], 503, { "url.full": "http://carrier/" })]),
    ],
    rabbit(),
  ],
  ["it has died twice, and RabbitMQ gives the first time", [refused(), quiet(LATER)], rabbit({ count: 2 })],
  [
    "the later delivery parked it",
    [refused(), quiet(LATER, {}, [publish([LATER, LATER + 5], { "messaging.destination.name": "parked" })])],
    rabbit(),
  ],
  ["the later span only buffered it", [failing([], CLIENT), quiet(LATER, CLIENT, [])], rabbit()],
  ["the later span ended before the handler ran", [refused(), quiet(LATER, {}, [paid(LATER + 100)])], rabbit()],
  ["the later span is a batch's", [refused(), quiet(LATER, { "messaging.batch.message_count": 5 })], rabbit()],
  [
    "a batch states its effect",
    [failing([charge([101, 105], 503)], { "messaging.batch.message_count": 5, "attempt.effect": "committed" })],
    rabbit(),
  ],
  ["the later span records an exception", [refused(), quiet(LATER, { $events: [["exception"]] })], rabbit()],
  ["the broker gives no time of death", [refused(), quiet(LATER)], sqs],
  ["an iterator's span has no error", [quiet(100, ITERATOR), quiet(LATER, ITERATOR)], sqs],
  [
    "the handler stored it and then acknowledged it",
    [refused(), quiet(400, {}, [settle("basic.ack", 400)])],
    envelope("gave up"),
  ],
  [
    "one part of the handler states its effect",
    [failing([internal("stock", [101, 105], { "attempt.effect": "committed" })])],
    rabbit(),
  ],
  [
    "a write that committed was not its only one",
    [
      failing([
        internal("Orders.save", [101, 102]),
        charge([110, 150], "TimeoutError", {}, [handled([111, 190], 200, { "attempt.effect": "committed" })]),
      ]),
    ],
    rabbit(),
  ],
  [
    "a slower queue of the same service handled its own copy",
    [
      quiet(100, CLIENT, []),
      ...[
        [100, true],
        [LATER, false],
      ].map(([at, $error]) => consumer("process order.paid", [at, at + 9], { $service: "worker", $error })),
    ],
    rabbit(),
  ],
])("it is not done when %s", async (_, deliveries, letter) => {
  expect((await importAndJudge(ghostOrder(deliveries), letter)).verdict).toBeOneOf(["effect_uncertain", "unknown"]);
});

test.each([
  ["a later delivery succeeded where the first shows its error", [refused(), quiet(LATER)], rabbit()],
  [
    "the handler rejected it by hand, and later acknowledged it",
    [quiet(100, CLIENT, [settle("basic.nack", 100)]), quiet(LATER, CLIENT, [paid(LATER), settle("basic.ack", LATER)])],
    rabbit(),
  ],
  ["it expired unseen, and was handled later", [quiet(LATER)], rabbit({ reason: "expired" })],
  [
    "the later delivery found nothing in a cache",
    [refused(), quiet(LATER, {}, [charge([LATER, LATER + 1], 404, { "http.request.method": "GET" })])],
    rabbit(),
  ],
  ["it was deleted too late", [caught(100, ITERATOR), quiet(LATER, ITERATOR, [paid(LATER), deleted(LATER)])], sqs],
  [
    "the job completed, and then ran again",
    [job(30, "job completed"), job(100, "job failed")],
    envelope("duplicate key"),
  ],
  ["the delivery states its outcome", [quiet(100, { "operation.outcome": "completed" })], rabbit()],
])("it is done when %s", async (_, deliveries, letter) => {
  expect((await importAndJudge(ghostOrder(deliveries), letter)).verdict).toBe("already_done");
});

test("a rule that counts an error as a success does not make it done", async () => {
  const spans = ghostOrder([refused(), failing([], { "error.type": "Declined" }, LATER)]);
  const rules = { errors: [{ error: "Declined", outcome: "succeeded" }] };
  expect((await importAndJudge(spans, envelope("card declined"), COMPLETE, rules)).verdict).toBe("unknown");
});

test("another message of the operation does not make it done", async () => {
  const TAG = { "operation.id": "order-1" };
  const spans = [trace(failing([], TAG)), trace(quiet(LATER, { ...TAG, "messaging.message.id": "m2" }))].flat();
  expect((await importAndJudge(spans, envelope("connection refused"))).verdict).toBe("effect_uncertain");
});

test("yesterday's job with the same id does not make it done", async () => {
  const spans = [job(30, "job completed"), job(100, "job failed")].flatMap((run) => trace(publish([5, 10], ID, [run])));
  expect((await importAndJudge(spans, envelope("connection refused"))).verdict).toBe("effect_uncertain");
});

const buffered = (at) => quiet(at, CLIENT, []);

test.each([
  [
    "done by a listener that showed the first failure",
    [buffered(90), refused()],
    [buffered(LATER), quiet(LATER + 5)],
    "done",
  ],
  ["not done by the span that only buffers it", [buffered(90), refused()], [buffered(LATER)], "unclear"],
  ["failed in spite of that span", [buffered(90), refused()], [buffered(LATER), refused(LATER + 5)], "failed"],
  ["not done by a handler that hid the first failure", [caught(100)], [quiet(LATER)], "unclear"],
  ["failed by a call whose error the handler caught", [caught(100)], [caught(LATER)], "failed"],
])("a replay is %s", async (_, before, after, end) => {
  const { app } = await importAndJudge(ghostOrder([...before, ...after]), rabbit());
  const { deadLetters } = app.store;
  const sent = { state: "sent", replay: 1, at: T0 + LATER - 10, duplicates: 0 };
  await deadLetters.write((writer) => revise(writer, [1], () => ({ sent })));
  const [{ replayEnd }] = await reviewVerdicts(app, await deadLetters.letters([1]), app.now);
  const [{ status }] = await deadLetters.letters([1]);
  expect([replayEnd, status]).toEqual([end, end === "done" ? "resolved" : "unclaimed"]);
});
