import { describe, expect, test } from "vitest";
import { listStatedOperations, recordStated } from "../../lib/dead-letters/ingest/stated";
import { operationKey } from "../../lib/ledger/assembly/operation-key";
import { querySummary } from "../../lib/queries/core/summary";
import { envelope } from "../support/envelope";
import { COMPLETE, failing, ghostOrder, ID, importAndJudge, refused, timedOut } from "../support/ghost-order";
import { charge, client, consumer, deliver, handled, publish, query, server, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";

test("a ghost order is a useful operation whose message has still not been handled", async () => {
  const { app, ...letter } = await importAndJudge(ghostOrder([refused()]), envelope("connect ECONNREFUSED"));
  expect((await querySummary(app.store, {})).outcomes.useful).toBe(1);
  expect(letter).toMatchObject({
    verdict: "safe",
    operationId: "order-1",
    joinedBy: "message id",
    answers: ["transient", "live", "none"],
  });
});

test("a checkout's success says nothing of a consumer that has no spans", async () => {
  const spans = trace(server("POST /checkout", [0, 20], { "operation.id": "order-1" }));
  const letter = await importAndJudge(spans, envelope("connection refused", { operationId: "order-1" }));
  expect(letter).toMatchObject({ verdict: "unknown", joinedBy: "operation id" });
});

const committed = (times) => handled(times, 200, { "attempt.effect": "committed" });
const KEY = (key) => ({ "http.request.header.idempotency-key": key });

test.each([
  ["a later delivery succeeded", [refused(), deliver([9000, 9050], ID)], "connection refused", "already_done"],
  ["the delivery states its effect", [failing([], { "attempt.effect": "committed" })], "ack timed out", "already_done"],
  ["its write committed and the answer was lost", [timedOut({}, [committed([102, 250])])], "timed out", "already_done"],
  ["a write timed out", [timedOut()], "timed out", "effect_uncertain"],
  [
    "a write timed out and the callee answered too late",
    [timedOut({}, [handled([102, 250], 200)])],
    "timed out",
    "effect_uncertain",
  ],
  [
    "one write went through before another failed",
    [failing([query([101, 105]), charge([110, 120], 503)])],
    "status 503",
    "effect_uncertain",
  ],
  [
    "the callee wrote and then failed",
    [failing([charge([101, 150], 500, {}, [handled([102, 149], 500, {}, [query([103, 110])])])])],
    "HTTP 500",
    "effect_uncertain",
  ],
  ["it timed out with no call to show on what", [failing([])], "timed out", "effect_uncertain"],
  ["only a read timed out", [timedOut({ "http.request.method": "GET" })], "timed out", "safe"],
  [
    "a timed-out write keeps one idempotency key",
    [timedOut(KEY("k")), timedOut(KEY("k"), [], 500)],
    "timed out",
    "safe",
  ],
  [
    "a timed-out write has a new key each time",
    [timedOut(KEY("a")), timedOut(KEY("b"), [], 500)],
    "timed out",
    "effect_uncertain",
  ],
  [
    "the callee answered 500 and wrote nothing",
    [failing([charge([101, 150], 500, {}, [handled([102, 149], 500)])])],
    "Request failed with status code 500",
    "safe",
  ],
  ["a callee with no spans answered 500", [failing([charge([101, 150], 500)])], "HTTP 500", "unknown"],
  ["its own deadline has passed", [failing([], { "operation.deadline": T0 + 5000 })], "deadlock detected", "expired"],
  ["its own deadline is ahead", [failing([], { "operation.deadline": T0 + 1e12 })], "deadlock detected", "safe"],
  ["it was superseded", [failing([], { "operation.outcome": "superseded" })], "deadlock detected", "expired"],
  ["the customer does not exist", [failing([charge([101, 150], 404)])], "customer 7 not found", "will_fail_again"],
  ["it hit a null", [failing([])], "TypeError: Cannot read properties of undefined (reading 'zip')", "unknown"],
  [
    "its input names a status",
    [failing([])],
    "ValidationError: quantity must be at most 100, got 500",
    "will_fail_again",
  ],
  ["its input names a timeout", [failing([])], "timeout must be a positive integer", "will_fail_again"],
  ["the card has expired", [failing([])], "expired card", "unknown"],
  ["its spans were sampled", [failing([], { $state: "ot=th:c" })], "deadlock detected", "unknown"],
  ["no delivery has a span", [], "deadlock detected", "unknown"],
])("when %s, it is judged so", async (_, deliveries, reason, verdict) => {
  expect((await importAndJudge(ghostOrder(deliveries), envelope(reason))).verdict).toBe(verdict);
});

describe("a rule for counting does not hide what a delivery did", () => {
  const judge = async (deliveries, reason = "connection refused") =>
    (await importAndJudge(ghostOrder(deliveries), envelope(reason))).verdict;
  const database = (name, values) => client(name, [101, 105], { "db.system.name": "redis", ...values });
  const thrown = (...errors) => ({ $error: true, $events: errors.map((error) => ["exception", error]) });
  const NO_SCRIPT = { $error: "NOSCRIPT No matching script" };
  const inProcess = (times, values) =>
    server("POST /save", times, { "http.request.method": "POST", ...values }, [query([times[0] + 1, times[1] - 1])]);
  const refusedAfter = (type) =>
    thrown({ "exception.type": type, "exception.stacktrace": `${type}\nCaused by: java.net.ConnectException` });
  const post = (values) => client("POST", [101, 105], { "http.request.method": "POST", ...values });

  test.each([
    ["a connection from a pool", database("pool.acquire"), "safe"],
    ["a connection that could not be had", database("redis.dial", { $error: "i/o timeout" }), "safe"],
    ["a lookup of an address", client("dns.lookup", [101, 105]), "safe"],
    [
      "a request that is named like a connection",
      { ...charge([101, 105], "TimeoutError"), name: "accounts.connect" },
      "effect_uncertain",
    ],
    ["a lock that timed out", client("lock.acquire", [101, 105], { "error.type": "TimeoutError" }), "effect_uncertain"],
    ["a statement with no text", database("orders", { $scope: "io.opentelemetry.jdbc" }), "effect_uncertain"],
    ["a script that Redis does not have", database("evalsha", NO_SCRIPT), "safe"],
    ["such a script in a pipeline", database("redis.pipeline incr evalsha", NO_SCRIPT), "unknown"],
    [
      "such a script, and then a timeout",
      database("EVALSHA", thrown({ "exception.type": "NoScriptError" }, { "exception.type": "TimeoutError" })),
      "effect_uncertain",
    ],
    ["a write that found nothing", database("SET", { $error: "redis: nil" }), "effect_uncertain"],
    ["a wrapped failure to connect", post(refusedAfter("ResourceAccessException")), "safe"],
    ["a timeout whose last try failed to connect", post(refusedAfter("TimeoutException")), "effect_uncertain"],
    ["a SERVER span that starts after the delivery", inProcess([400, 420]), "effect_uncertain"],
  ])("%s", async (_, call, verdict) => {
    expect(await judge([failing([call, charge([110, 115], "ECONNREFUSED")])])).toBe(verdict);
  });

  test("a SERVER span whose parent never ended may be a delivery's work", async () => {
    expect(
      await judge([
        refused(),
        inProcess([400, 420], { $service: "worker", $parent: "00000000000000ff", $flags: 0x101 }),
      ]),
    ).toBe("effect_uncertain");
  });

  const sql = (name, statement, $error, values) =>
    client(name, [9010, 9020], { "db.system.name": "postgresql", "db.query.text": statement, $error, ...values });
  const TRANSACTION_ENDED = "sql: transaction has already been committed or rolled back";

  test.each([
    ["a read that found nothing", sql("SELECT", "SELECT 1 FROM carts", "no rows in result set"), true],
    ["a write that found nothing", sql("UPDATE", "UPDATE orders SET paid = true", "no rows in result set"), false],
    ["a rollback after the commit", sql("sql.tx.rollback", undefined, TRANSACTION_ENDED), true],
    ["a commit after a rollback", sql("sql.tx.commit", undefined, TRANSACTION_ENDED), false],
    [
      "Micrometer's connection with a failed commit",
      sql("connection", undefined, "could not commit", { $events: [["acquired"]] }),
      false,
    ],
  ])("a later delivery with %s", async (_, call, isDone) => {
    expect((await judge([refused(), deliver([9000, 9050], ID, [call])])) === "already_done").toBe(isDone);
  });

  test("a later request whose caller hung up does not show that the work was done", async () => {
    const request = (times, code, calls) => trace(handled(times, code, { "operation.id": "order-1" }, calls));
    const spans = [...request([100, 200], 500, []), ...request([9000, 11_500], 200, [query([9010, 12_000])])];
    const letter = await importAndJudge(spans, envelope("connection refused", { operationId: "order-1" }));
    expect(letter.verdict).toBe("effect_uncertain");
  });

  test("Micrometer's status is the cause when nothing was thrown", async () => {
    const keys = { method: "POST", uri: "/charge", status: "503", outcome: "SERVER_ERROR", exception: "none" };
    const spans = ghostOrder([failing([client("http post", [101, 105], keys)])]);
    expect(await importAndJudge(spans, envelope(undefined))).toMatchObject({ kind: "transient", verdict: "safe" });
  });
});

test("the checkout's deadline does not bind work that it left to a queue, unless it waits for that work", async () => {
  const deadline = { "operation.deadline": T0 + 2000 };
  expect((await importAndJudge(ghostOrder([refused()], deadline), envelope("connection refused"))).verdict).toBe(
    "safe",
  );
  expect(
    (
      await importAndJudge(
        ghostOrder([refused()], { ...deadline, "operation.async": true }),
        envelope("connection refused"),
      )
    ).verdict,
  ).toBe("expired");
});

describe("a missing span is no evidence", () => {
  test("on a source that is not known to be complete", async () => {
    const letter = await importAndJudge(ghostOrder([refused()]), envelope("connection refused"), {
      sources: { services: { shop: "complete" } },
    });
    expect(letter).toMatchObject({
      verdict: "unknown",
      evidence: expect.stringContaining("worker is not declared complete"),
    });
  });

  test("when the message was delivered more often than spans show", async () => {
    expect(
      (await importAndJudge(ghostOrder([refused()]), envelope("connection refused", { tries: 3 }))).evidence,
    ).toContain("only 1 of its 3");
  });

  test("when the collector was refusing spans", async () => {
    const { app } = await importAndJudge(ghostOrder([refused()]), envelope("connection refused"));
    await app.store.journal.countRefusals([{ second: T0 / 1000 + 3, kind: "overloaded", service: "", count: 1 }]);
    expect((await app.ask("show", { id: 1 })).deadLetter.verdict).toBe("unknown");
  });

  test("but a consumer that deduplicates needs none", async () => {
    const letter = await importAndJudge(ghostOrder([timedOut()]), envelope("timed out"), {
      deadLetters: { deduplicating: "orders" },
    });
    expect(letter).toMatchObject({ verdict: "safe", answers: ["transient", "live", "deduplicated"] });
  });
});

describe("its own step is not", () => {
  test("another queue's delivery of the same message", async () => {
    const emailed = consumer("process emails", [50, 60], {
      ...ID,
      $service: "mailer",
      "messaging.destination.name": "emails",
    });
    expect((await importAndJudge(ghostOrder([emailed, refused()]), envelope("connection refused"))).verdict).toBe(
      "safe",
    );
    expect((await importAndJudge(ghostOrder([emailed]), envelope("connection refused"))).verdict).toBe("unknown");
  });

  test("another message that the same operation sent", async () => {
    const other = { "messaging.message.id": "m2", "operation.id": "order-1" };
    const spans = trace(
      server("POST /checkout", [0, 20], { "operation.id": "order-1", "operation.async": true }, [
        publish([2, 4], other, [deliver([30, 40], other)]),
        publish([8, 10], ID, [failing([], { "operation.id": "order-1" })]),
      ]),
    );
    expect((await importAndJudge(spans, envelope("deadlock"))).verdict).toBe("safe");
  });

  test("a job with the same small id on another queue", async () => {
    const elsewhere = trace(consumer("process emails", [0, 9], { ...ID, "messaging.destination.name": "emails" }));
    expect(await importAndJudge(elsewhere, envelope("connection refused"))).toMatchObject({
      verdict: "unknown",
      operation: null,
    });
  });
});

test("a traceparent joins a message that has no id, and the spans give it the cause that it lacks", async () => {
  const spans = trace(
    server("POST /checkout", [0, 20], {}, [
      publish([5, 10], {}, [deliver([100, 200], { $error: true }, [charge([101, 105], 404)])]),
    ]),
  );
  const { traceId, spanId } = spans[1].span;
  const headers = {
    traceparent: `00-${traceId}-${spanId}-01`,
    "x-death": [{ queue: "orders", reason: "rejected", count: 1, time: T0 / 1000 }],
  };
  const letter = await importAndJudge(spans, [{ payload: "{}", payload_encoding: "string", properties: { headers } }]);
  expect(letter).toMatchObject({
    joinedBy: "traceparent",
    // A message with no id is an operation of its own, which the span that sent it identifies.
    operationId: spanId,
    cause: "rejected in orders: 404",
    verdict: "will_fail_again",
  });
});

test.each([
  ["its own error outranks a call's", [charge([101, 105], 503)], "TypeError: x is not a function", "bug"],
  [
    "a call that was retried with success is not the cause",
    [charge([101, 105], 503), charge([110, 115], 200)],
    true,
    "unknown",
  ],
  ["the call that failed last is", [charge([101, 105], 503)], true, "transient"],
])("where a dead letter gives no reason, %s", async (_, calls, $error, kind) => {
  expect((await importAndJudge(ghostOrder([failing(calls, { $error })]), envelope(undefined))).kind).toBe(kind);
});

test("marking a cause fixed covers what has died so far, and not what dies later", async () => {
  const { app, causeId } = await importAndJudge(ghostOrder([failing([])]), envelope("invalid postcode 12"));
  expect(await app.ask("markCause", { id: causeId, fixed: true, actor: "ana" })).toEqual({ changed: 1 });
  await app.import(envelope("invalid postcode 99", { id: "m2", at: 120_000 }));
  expect((await app.all()).map(({ causeId: id, verdict }) => [id, verdict])).toEqual([
    [causeId, "safe"],
    [causeId, "will_fail_again"],
  ]);
});

test.each([
  ["completed", "already_done"],
  ["failed", "safe"],
])("an operator's finding that an uncertain write %s settles it", async (outcome, verdict) => {
  const { app } = await importAndJudge(ghostOrder([timedOut()]), envelope("timed out"));
  await app.store.journal.resolve({
    key: operationKey("explicit", null, null, "order-1"),
    outcome,
    at: (T0 + 9000) * 1000,
    actor: "ana",
    note: "",
  });
  await app.settle();
  expect((await app.ask("show", { id: 1 })).deadLetter.verdict).toBe(verdict);
});

describe("a span that states dead_lettered", () => {
  const dying = failing([], { "operation.outcome": "dead_lettered", $error: "no stock for ana@example.com" });
  async function stated() {
    const spans = ghostOrder([dying]);
    const app = await (await TestApp.open(COMPLETE)).take(spans);
    for (const _ of [1, 2]) await recordStated(app, (await listStatedOperations(app)).found, app.now);
    return { app, spans };
  }

  test("is one dead letter, which is resolved when its work is done", async () => {
    const { app, spans } = await stated();
    expect(await app.all()).toMatchObject([
      {
        place: "span",
        messageId: "m1",
        operationId: "order-1",
        reason: expect.stringMatching(/^no stock for masked-\w{16}$/),
      },
    ]);
    await app.take(trace(deliver([900, 950], { ...ID, $trace: spans[1].span.traceId, $parent: spans[1].span.spanId })));
    expect((await app.ask("show", { id: 1 })).deadLetter.status).toBe("resolved");
  });

  test("is superseded by the message itself, which takes over its owner", async () => {
    const { app } = await stated();
    await app.ask("act", { action: "claim", ids: [1], actor: "ana" });
    await app.import(envelope("no stock"));
    expect(await app.all()).toMatchObject([{ id: 2, place: "export", owner: "ana" }]);
    expect(await app.ask("summary")).toMatchObject({ depth: 1, inflow: 1, outflow: 0 });
  });
});

test("the evidence names a callee that did not answer by what other calls showed", async () => {
  const address = { "peer.service": "10.0.0.7:8080" };
  const other = trace(charge([0, 9], 200, { ...address, "operation.id": "other" }, [handled([1, 8], 200)]));
  const { evidence } = await importAndJudge([...ghostOrder([timedOut(address)]), ...other], envelope("timed out"));
  expect(evidence).toMatch(/^worker → payments POST timed out/);
});
