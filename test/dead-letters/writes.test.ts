// "Nothing was written" needs evidence. Each case here has a delivery that failed on a refused connection. With no
// other span, that message would be safe to replay.
import { describe, expect, test } from "vitest";
import { envelope } from "../support/envelope";
import { COMPLETE, failing, ghostOrder, ID, importAndJudge, refused, timedOut } from "../support/ghost-order";
import { Random } from "../support/random";
import {
  charge,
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
  toRequest,
  trace,
} from "../support/spans";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";

const REFUSED = envelope("connection refused");
const AT = [110, 120];
const WORKER = { $service: "worker" };
const ship = () => charge([200, 205], "ECONNREFUSED", { "url.full": "http://carrier/ship" });
const after = (...calls) => ghostOrder([failing([...calls, ship()])]);
const judgeVerdict = async (spans, letter = REFUSED, rules = {}) =>
  (await importAndJudge(spans, letter, COMPLETE, rules)).verdict;
const sql = (statement, values = {}) =>
  client(statement.split(" ")[0], AT, { "db.system.name": "postgresql", "db.query.text": statement, ...values });
const rabbit = (reason, headers = {}) => [
  {
    payload: "{}",
    payload_encoding: "string",
    properties: {
      message_id: "m1",
      headers: { "x-death": [{ queue: "orders", reason, count: 1, time: T0 / 1000 + 1 }], ...headers },
    },
  },
];

describe("a charge counts though the ledger left it out, as it is", () => {
  const paid = (values, times = AT) => charge(times, 201, values);
  const RECEIVE = { "messaging.operation.type": "receive" };
  const SETTLE = { "messaging.operation.type": "settle" };
  const TAG = { "operation.id": "order-1" };

  test.each([
    ["beneath a receive span", ghostOrder([failing([paid(), ship()], RECEIVE)])],
    ["beneath a settlement", after(client("nack", [105, 130], SETTLE, [paid()]))],
    [
      "beneath an empty poll",
      after(client("poll", [105, 130], { ...RECEIVE, "messaging.batch.message_count": 0 }, [paid()])),
    ],
    ["marked as a reconnect", after(paid({ "attempt.kind": "reconnect" }))],
    ["part of another operation", after(paid({ "operation.id": "payment-9" }))],
    ["a sibling of the delivery", ghostOrder([refused(), paid(WORKER)])],
    ["a sibling in the sender's own service", ghostOrder([failing([ship()], { $service: "shop" }), paid()])],
    [
      "beneath a poll of the same message",
      ghostOrder([deliver([50, 130], { ...ID, ...RECEIVE }, [paid()]), refused(140)]),
    ],
    ["context, beside a tagged delivery", trace(internal("loop", [0, 400], WORKER, [paid(), failing([ship()], TAG)]))],
    [
      "in a trace of its own, with the operation's id",
      [...ghostOrder([refused()]), ...trace(paid({ ...WORKER, ...TAG }))],
    ],
    [
      "an orphan of a delivery that crashed",
      ghostOrder([refused(), paid({ ...WORKER, $parent: "f".repeat(16) }, [30, 40])]),
    ],
    [
      "an orphan on a clock that is behind",
      ghostOrder([refused(), paid({ ...WORKER, $parent: "f".repeat(16) }, [-900, -800])]),
    ],
    [
      "beneath a settlement that goes to the same host",
      after(
        client("nack", [105, 130], { ...SETTLE, "server.address": "localhost", "server.port": 5672 }, [
          paid({ "server.address": "localhost", "server.port": 80 }),
        ]),
      ),
    ],
    ["known only from the callee's orphan", ghostOrder([refused(), handled(AT, 201, { $parent: "f".repeat(16) })])],
    [
      "beneath another service's delivery from the same queue",
      ghostOrder([deliver([30, 60], { ...ID, $service: "canary" }, [paid({}, [35, 40])]), refused()]),
    ],
    [
      "beneath an earlier delivery, which published the message again under a new id",
      trace(deliver([0, 50], { "messaging.message.id": "m0" }, [paid({}, [5, 9]), publish([20, 25], ID, [refused()])])),
    ],
  ])("%s", async (_, spans) => {
    expect(await judgeVerdict(spans)).toBe("effect_uncertain");
  });

  test("beneath a batch whose first message is another", async () => {
    const $links = ["m0", "m1"].map((id) => ({ "messaging.message.id": id }));
    expect(await judgeVerdict(trace(deliver([100, 300], { $links, $error: true }, [paid(), ship()])))).toBe(
      "effect_uncertain",
    );
  });

  test.each([
    ["ignored", after(paid()), { ignore: [{ to: "payments" }] }],
    [
      "timed out and called unsent",
      ghostOrder([timedOut()]),
      { errors: [{ error: "TimeoutError", outcome: "unsent" }] },
    ],
  ])("%s by a rule", async (_, spans, rules) => {
    expect(await judgeVerdict(spans, REFUSED, rules)).toBe("effect_uncertain");
  });
});

test.each([
  ["a function in a query", sql("SELECT charge_card($1)"), "effect_uncertain"],
  ["a write inside a query", sql("WITH paid AS (UPDATE orders SET paid = true) SELECT 1"), "effect_uncertain"],
  ["a second statement", sql("BEGIN; DELETE FROM carts"), "effect_uncertain"],
  ["MongoDB's findAndModify", client("findAndModify orders", AT, { "db.system": "mongodb" }), "effect_uncertain"],
  ["a call that is only named like a read", client("get ticket", AT), "effect_uncertain"],
  ["a call in an unknown protocol", client("STOR", AT), "effect_uncertain"],
  [
    "a GET whose callee writes",
    charge(AT, 200, { "http.request.method": "GET" }, [
      handled(AT, 200, { "http.request.method": "GET" }, [query(AT)]),
    ]),
    "effect_uncertain",
  ],
  ["a write that lost its connection", query(AT, { $error: "Connection terminated unexpectedly" }), "effect_uncertain"],
  ["a write that failed for no stated reason", query(AT, { $error: true }), "unknown"],
  ["a procedure that failed half way", sql("CALL pay($1)", { $error: "deadlock detected" }), "unknown"],
  [
    "an RPC that failed inside its server",
    client("Pay/Charge", AT, { "rpc.grpc.status_code": 13, $error: true }),
    "unknown",
  ],
  ["a refusal after tries that have no span", charge(AT, 503, { retry_attempts: 2 }), "unknown"],
  ["an INTERNAL span with a statement", internal("engine", AT, { "db.statement": "UPDATE t SET a = 1" }), "unknown"],
  ["an INTERNAL span named like a write", internal("OrderRepository.save", AT), "unknown"],
  [
    "an INTERNAL span that states an effect",
    internal("stock", AT, { "attempt.effect": "committed" }),
    "effect_uncertain",
  ],
  ["a Redis pipeline that begins with a read", client("GET INCR", AT, { "db.system": "redis" }), "effect_uncertain"],
  ["a new message for its own queue", publish(AT, { "messaging.message.id": "m2" }), "effect_uncertain"],
  [
    "a send to another queue's retry topic",
    publish(AT, { "messaging.destination.name": "pay-retry" }),
    "effect_uncertain",
  ],
  ["a failed call that shows only its connection", charge(AT, 500, {}, [client("tcp.connect", AT)]), "unknown"],
  [
    "an INTERNAL RPC with a span of its own inside",
    internal("Pay", AT, { "rpc.system": "thrift" }, [internal("encode", AT)]),
    "unknown",
  ],
  [
    "a middleware of the callee",
    charge(AT, 500, {}, [handled(AT, 500, {}, [internal("middleware - query", AT, { "express.type": "middleware" })])]),
    "safe",
  ],
  ["an INTERNAL span that only computes", internal("validate", AT), "safe"],
  ["a locking read", sql("SELECT count(*) FROM t WHERE note = 'delete' AND id IN (1) FOR UPDATE"), "safe"],
  ["a Redis read", client("hget", AT, { "db.system": "redis" }), "safe"],
  ["taking a connection", client("pg-pool.connect", AT, { "db.system": "postgresql" }), "safe"],
  ["a statement that a deadlock undid", query(AT, { $error: "deadlock detected" }), "safe"],
  ["a write that was declined", charge(AT, 402), "safe"],
  ["a commit of statements that have no spans", sql("COMMIT"), "effect_uncertain"],
  ["a commit of reads", internal("transaction", AT, {}, [sql("SELECT 1"), sql("COMMIT")]), "safe"],
  [
    "BullMQ moving the job in Redis",
    internal("fail orders", AT, { "bullmq.queue.name": "orders", "bullmq.queue.operation": "fail" }, [
      client("evalsha", AT, { "db.system.name": "redis" }),
    ]),
    "safe",
  ],
])("after %s, the verdict is as that call allows", async (_, call, verdict) => {
  expect(await judgeVerdict(after(call))).toBe(verdict);
});

test("the sender's writes, and those of other messages and queues, do not count", async () => {
  const SHOP = { $service: "shop" };
  const other = { ...SHOP, "messaging.message.id": "m2" };
  const emails = { ...SHOP, ...ID, "messaging.destination.name": "emails" };
  const spans = trace(
    server("POST /checkout", [0, 400], { "operation.id": "order-1" }, [
      publish([2, 4], other, [deliver([100, 130], other, [charge(AT, 201)])]),
      publish([5, 10], ID, [
        client("evalsha", [6, 9], { "db.system.name": "redis" }),
        failing([ship()], SHOP),
        consumer("process emails", [100, 130], emails, [charge(AT, 201)]),
      ]),
      query(AT),
    ]),
  );
  expect(await judgeVerdict(spans)).toBe("safe");
});

describe("spans prove nothing", () => {
  const read = (values) => charge(AT, 200, { "http.request.method": "GET", ...values });

  test.each([
    ["if the delivery shows no failure", ghostOrder([deliver([100, 300], ID, [read()])]), REFUSED],
    ["if a read has lost its parent", ghostOrder([refused(), read({ ...WORKER, $parent: "f".repeat(16) })]), REFUSED],
    ["if a delivery's number is above those seen", ghostOrder([failing([ship()], { "attempt.number": 2 })]), REFUSED],
    ["if the last one ends in the future", ghostOrder([refused(600_000)]), REFUSED],
    [
      "if only the request that sent the message has any",
      trace(server("POST /checkout", [0, 20], { "operation.id": "order-1", $error: true })),
      rabbit("rejected", { "operation.id": "order-1", "x-exception-message": "connection refused" }),
    ],
    [
      "if a consumer had the message before the queue overflowed",
      ghostOrder([
        consumer("process", AT, { ...ID, ...WORKER, "messaging.destination.name": "shop" }, [charge(AT, 201)]),
      ]),
      rabbit("maxlen"),
    ],
  ])("%s", async (_, spans, letter) => {
    expect(await judgeVerdict(spans, letter)).toBe("unknown");
  });

  test("but for a message that overflowed before any consumer had it", async () => {
    expect(await judgeVerdict(ghostOrder([]), rabbit("maxlen"))).toBe("safe");
  });

  test("if there are too many to examine", async () => {
    const spans = after(...Array.from({ length: 5100 }, () => internal("validate", AT)));
    expect(await importAndJudge(spans, REFUSED, COMPLETE, { tuning: QUICK })).toMatchObject({
      verdict: "unknown",
      evidence: expect.stringContaining("not all were examined"),
    });
  });

  test("if it was delivered too often to examine", async () => {
    const spans = ghostOrder(
      Array.from({ length: 3000 }, (_, at) => deliver([100 + at, 101 + at], { ...ID, $error: true })),
    );
    expect((await importAndJudge(spans, REFUSED, COMPLETE, { tuning: QUICK })).evidence).toContain(
      "not all were examined",
    );
  });

  test("while others that arrived with them wait to be counted", async () => {
    const spans = after(charge(AT, 201));
    const [paid] = spans.splice(-2, 1);
    const { app, verdict } = await importAndJudge(spans, REFUSED);
    await app.import(toRequest([paid]));
    expect([verdict, (await app.ask("show", { id: 1 })).deadLetter.verdict]).toEqual(["safe", "unknown"]);
  });

  test("of a timeout that no call shows", async () => {
    expect(await judgeVerdict(ghostOrder([failing([read()])]), envelope("Read timed out"))).toBe("effect_uncertain");
  });
});

describe("an idempotency key protects nothing", () => {
  const KEY = { "http.request.header.idempotency-key": "k" };

  test("if only one delivery shows it", async () => {
    const tried = (number, at) =>
      internal("try", [at, at + 20], { "attempt.number": number, $error: true }, [
        query([at, at + 1], { "db.query.text": "SELECT 1" }),
        charge([at + 2, at + 20], "TimeoutError", KEY),
      ]);
    expect(await judgeVerdict(ghostOrder([failing([tried(1, 110), tried(2, 150)])]))).toBe("effect_uncertain");
  });

  test("a day later", async () => {
    const { app, verdict } = await importAndJudge(ghostOrder([timedOut(KEY), timedOut(KEY, [], 500)]), REFUSED);
    app.now += 86_400_000;
    expect([verdict, (await app.ask("show", { id: 1 })).deadLetter.verdict]).toEqual(["safe", "effect_uncertain"]);
  });
});

test("adding a call that is not understood, anywhere in or beside a delivery, never leaves it safe", async () => {
  const random = new Random(Number(process.env.SEED ?? 1));
  const DISGUISES = [
    {},
    { "operation.id": "another" },
    { "attempt.kind": "reconnect" },
    { "attempt.number": 2 },
    { $error: true },
    { "peer.service": "ignored" },
    { "error.type": "Odd", $error: true },
    { "messaging.message.id": "another" },
  ];
  const HOLDERS = [
    (inner) => internal("step", AT, WORKER, inner),
    (inner) => internal("step", AT, { ...WORKER, "operation.id": "another" }, inner),
    (inner) => client("settle", AT, { ...WORKER, "messaging.operation.type": "settle" }, inner),
    (inner) =>
      client(
        "GET",
        AT,
        { ...WORKER, "http.request.method": "GET", "http.response.status_code": 200, "url.full": "http://a/healthz" },
        inner,
      ),
  ];
  const app = await TestApp.open(COMPLETE, {
    tuning: QUICK,
    ignore: [{ to: "ignored" }],
    errors: [{ error: "Odd", outcome: "unsent" }],
  });
  const orders = Array.from({ length: 400 }, (_, at) => {
    const [id, added] = [{ "messaging.message.id": `m${at}` }, at % 2 === 1];
    const call = random.pick([client, producer])(random.pick(["xfer", "get", "findAll"]), AT, {
      ...WORKER,
      ...random.pick(DISGUISES),
    });
    let inner = added ? [call] : [];
    for (let depth = random.below(3); depth > 0; depth--) inner = [random.pick(HOLDERS)(inner)];
    const beside = random.below(2) === 0;
    const role = { "messaging.operation.type": random.pick(["process", "receive"]) };
    const delivery = deliver([100, 300], { ...id, ...role, $error: true }, [...(beside ? [] : inner), ship()]);
    const tag = random.pick([{}, { "operation.id": `order-${at}` }]);
    return trace(server("POST /checkout", [0, 20], tag, [publish([5, 10], id, [delivery, ...(beside ? inner : [])])]));
  });
  await app.take(...orders);
  await app.import(orders.map((_, at) => envelope("connection refused", { id: `m${at}` })));
  const safe = (await app.all({ verdict: "safe" })).map(({ messageId }) => Number(messageId.slice(1)));
  expect(safe.filter((at) => at % 2 === 1)).toEqual([]);
  // The other half has no such call. A few of those orders have no operation, because a tag deep in a trace turns the
  // rest of the trace into context.
  expect(safe.length).toBeGreaterThan(150);
});
