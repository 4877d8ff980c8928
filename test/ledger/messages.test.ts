import { describe, expect, test } from "vitest";
import { account, accounts } from "../support/ledger";
import {
  client,
  consumer,
  deliver,
  handled,
  internal,
  producer,
  publish,
  query,
  server,
  T0,
  trace,
} from "../support/spans";

const linkTo = (spans, at = 0, more = {}) => ({ $trace: spans[at].span.traceId, $id: spans[at].span.spanId, ...more });
const id = (value) => ({ "messaging.message.id": value });

describe("a delivery in a trace of its own is joined by its link", () => {
  test("to a producer with no message id", () => {
    const sent = trace(handled([0, 9], 200, {}, [publish([1, 2])]));
    const delivery = (start, values) =>
      trace(deliver([start, start + 5], { ...id("m"), $links: [linkTo(sent, 1)], ...values }));
    expect(accounts([sent, delivery(20, { $error: true }), delivery(40)])).toMatchObject([
      { attempts: 1, outcome: "useful" },
      { id: "m", attempts: 3, steps: 2, outcome: "useful" },
    ]);
  });

  test("to a producer that names its destination differently", () => {
    const sent = trace(publish([0, 2], id("m")));
    const delivery = trace(
      deliver([20, 25], { ...id("m"), "messaging.destination.name": "billing", $links: [linkTo(sent)] }),
    );
    expect(account([sent, delivery])).toMatchObject({ scope: "orders", outcome: "useful" });
  });

  test("to a tagged producer, whose environment and deadline it takes", () => {
    const sent = trace(
      publish([0, 2], {
        "operation.id": "a",
        "operation.deadline": T0 + 10,
        $resource: { "deployment.environment.name": "prod" },
      }),
    );
    const delivery = trace(deliver([20, 25], { $links: [linkTo(sent)] }, [query([21, 22])]));
    expect(account([sent, delivery])).toMatchObject({ id: "a", environment: "prod", attempts: 3, outcome: "late" });
  });

  test("from a tagged consumer", () => {
    const sent = trace(publish([0, 2], id("m")));
    expect(account([sent, trace(deliver([20, 25], { "operation.id": "a", $links: [linkTo(sent)] }))])).toMatchObject({
      id: "a",
      attempts: 2,
    });
  });

  test("to its other deliveries, when the producer's span never came", () => {
    const $links = [{ $trace: "a".repeat(32), $id: "b".repeat(16) }];
    expect(
      account([trace(deliver([0, 5], { $links, $error: true })), trace(deliver([20, 25], { $links }))]),
    ).toMatchObject({ attempts: 2, steps: 1 });
  });

  test("once for each message of a batch, though its links have no attributes", () => {
    const sent = ["m1", "m2"].map((each, at) => trace(publish([at, at + 1], id(each))));
    expect(accounts([...sent, trace(deliver([20, 25], { $links: sent.map((spans) => linkTo(spans)) }))])).toMatchObject(
      [
        { id: "m1", outcome: "useful" },
        { id: "m2", outcome: "useful" },
      ],
    );
  });

  test("but two messages from one send stay separate operations", () => {
    const sent = trace(publish([0, 2]));
    const delivery = (each) => trace(deliver([20, 25], { ...id(each), $links: [linkTo(sent)] }));
    expect(accounts([sent, delivery("m1"), delivery("m2")]).map(({ amplification }) => amplification)).toEqual([1, 1]);
  });
});

describe("Kafka", () => {
  const at = (offset, topic = "orders") => ({
    "messaging.destination.name": topic,
    "messaging.destination.partition.id": "3",
    "messaging.kafka.offset": offset,
  });

  test("an offset identifies a message, and a key does not", () => {
    const key = { "messaging.kafka.message.key": "k" };
    const found = accounts(
      [7, 7, 8].map((offset, n) => trace(deliver([10 * n, 10 * n + 5], { ...at(offset), ...key }))),
    );
    expect(found.map(({ id: message, attempts }) => [message, attempts])).toEqual([
      ["3:7", 2],
      ["3:8", 1],
    ]);
  });

  test("two consumer groups are not a retry", () => {
    const group = (name) => deliver([5, 9], { ...at(7), "messaging.kafka.consumer.group": name });
    expect(account([trace(publish([0, 1], {}, [group("a"), group("b")]))])).toMatchObject({ attempts: 3, steps: 3 });
  });

  test("a retry topic brings back the same message", () => {
    const again = consumer("process orders-retry-1000", [1010, 1020], at(0, "orders-retry-1000"));
    const first = deliver([5, 9], at(7), [
      producer("send orders-retry-1000", [6, 8], at(0, "orders-retry-1000"), [again]),
    ]);
    expect(account([trace(publish([0, 1], at(7), [first]))])).toMatchObject({
      tries: ["succeeded", "failed", "succeeded", "succeeded"],
      steps: 3,
      outcome: "useful",
    });
  });

  test("a batch's poll is not demand", () => {
    const poll = client(
      "poll orders",
      [0, 30],
      { "messaging.operation.type": "receive", "messaging.batch.message_count": 2 },
      [deliver([1, 9], at(1)), deliver([10, 19], at(2))],
    );
    expect(accounts([trace(poll)]).map(({ id: message }) => message)).toEqual(["3:1", "3:2"]);
  });
});

const job = { "bullmq.queue.name": "mail", "bullmq.job.id": "1" };
const pubsub = (values) =>
  consumer("billing subscribe", [5, 9], { $scope: "google.cloud.pubsub_v1", ...id("m"), ...values });

test.each([
  ["BullMQ, completed", consumer("process mail", [5, 9], { ...job, $events: [["job completed"]] }), "useful"],
  ["BullMQ, failed with no status", consumer("process mail", [5, 9], { ...job, $events: [["job failed"]] }), "failed"],
  ["BullMQ, put back", consumer("process mail", [5, 9], job), "rejected"],
  ["Celery, asking for a retry", consumer("run/pay", [5, 9], { ...id("t"), "celery.retry.reason": "later" }), "failed"],
  ["Pub/Sub, acked", pubsub({ "messaging.gcp_pubsub.result": "acked" }), "useful"],
  ["Pub/Sub, nacked", pubsub({ "messaging.gcp_pubsub.result": "nacked" }), "failed"],
  ["Pub/Sub, lease expired", pubsub({ "messaging.gcp_pubsub.result": "expired" }), "uncertain"],
  ["Pub/Sub for Node, nacked", pubsub({ $events: [["nack start"]] }), "failed"],
  ["Pub/Sub with no result", pubsub({}), "uncertain"],
  [
    "Service Bus, abandoned with no status",
    consumer("ServiceBusProcessor.ProcessMessage", [5, 9], {}, [client("ServiceBusReceiver.Abandon", [7, 8])]),
    "failed",
  ],
  [
    "Service Bus, completed",
    consumer("ServiceBus.process", [5, 9], {}, [client("ServiceBus.complete", [7, 8])]),
    "useful",
  ],
  ["botocore, received", client("SQS.ReceiveMessage", [5, 9], id("m")), "uncertain"],
  [
    "pika, whose receive covers its handler",
    consumer("q receive", [5, 9], { $scope: "opentelemetry.instrumentation.pika", "messaging.operation": "receive" }),
    "useful",
  ],
  [
    "kafka-python, whose receive does not cover its handler",
    consumer("q receive", [5, 9], { $scope: "opentelemetry.instrumentation.kafka", ...id("m") }),
    "uncertain",
  ],
  [
    "Brave, whose handler runs after the span",
    consumer("poll", [5, 5], {}, [internal("on-message", [6, 9], { $error: true })]),
    "failed",
  ],
])("%s has the outcome that its spans show", (_, span, outcome) => {
  expect(account([trace(span)])).toMatchObject({ outcome, attempts: 1 });
});

test("a Service Bus message is identified by its producer's span", () => {
  const sent = trace(
    internal("main", [0, 9], {}, [
      producer("ServiceBus.message", [1, 1]),
      producer("ServiceBus.message", [2, 2]),
      client("ServiceBus.send", [3, 8]),
    ]),
  );
  const delivery = trace(consumer("StreamReceiver.process", [20, 25], { $links: [linkTo(sent, 1)] }));
  expect(accounts([sent, delivery]).map(({ outcome }) => outcome)).toEqual(["useful", "pending"]);
});

test("a Temporal activity is a message, and each run a delivery", () => {
  const ids = { temporalWorkflowID: "w", temporalRunID: "r" };
  const runs = [true, false].map(($error, n) =>
    server("RunActivity:charge", [10 * n + 5, 10 * n + 9], { ...ids, temporalActivityID: "1", $error }),
  );
  expect(account([trace(client("StartActivity:charge", [0, 0], ids, runs))])).toMatchObject({
    id: "w:r:1",
    attempts: 3,
    steps: 2,
    outcome: "useful",
  });
});

const get = (values, children) => server("GET", [0, 5], { "http.request.method": "GET", ...values }, children);

test.each([
  ["a health check and its query", get({ "url.path": "/actuator/health" }, [query([1, 2])])],
  ["a probe", get({ "url.path": "/", "user_agent.original": "kube-probe/1.30" })],
  ["a gRPC health check", server("grpc.health.v1.Health/Check", [0, 5])],
  [
    "a lock renewal",
    internal("extendLocks mail", [0, 5], { "bullmq.queue.operation": "extendLocks" }, [query([1, 2])]),
  ],
  ["a Service Bus lock renewal", client("ServiceBusReceiver.RenewMessageLock", [0, 5])],
  ["an empty SQS poll", client("SQS.ReceiveMessage", [0, 5], {}, [client("POST", [1, 4])])],
  ["a worker's blocking pop", client("BRPOP", [0, 2000], { "db.system": "redis" })],
  ["Sidekiq's poller", internal("Sidekiq::Scheduled::Poller#enqueue", [0, 5])],
  ["a Pub/Sub lease extension", client("billing modack", [0, 5], { $scope: "@google-cloud/pubsub" })],
])("%s is not demand", (_, span) => {
  expect(accounts([trace(span)])).toEqual([]);
});

test("a path that only looks like a health check is counted, and so is a health check that an operation makes", () => {
  expect(account([trace(get({ "url.path": "/patients/7/health" }))]).attempts).toBe(1);
  expect(account([trace(get({ "url.path": "/healthz", "operation.id": "deploy-1" }))]).attempts).toBe(1);
});
