// Requests with no tags, as stock instrumentation records them.

import { describe, expect, test } from "vitest";
import { buildAccount } from "../../lib/ledger/measures/account";
import { retriesPermanentError } from "../../lib/ledger/rules/retry-faults";
import { account, accounts, buildOperations } from "../support/ledger";
import { charge, client, deliver, ending, handled, internal, publish, query, server, trace } from "../support/spans";

const request = (times, how, children = [], values = {}) =>
  server("POST /checkout", times, { "http.request.method": "POST", ...ending(how), ...values }, children);
const serve = (...parts) => account([trace(request(...parts))]);

describe("a 4xx", () => {
  test.each([400, 401, 404, 409])("%d is an answer", (code) => {
    expect(serve([0, 5], code)).toMatchObject({ outcome: "useful", clientErrors: 1, tries: ["succeeded"] });
  });

  test.each([
    [408, "failed"],
    [429, "rejected"],
    [499, "failed"],
  ])("%d is not", (code, outcome) => {
    expect(serve([0, 5], code)).toMatchObject({ outcome, clientErrors: 0 });
  });

  test("has its like in gRPC", () => {
    const answer = (code) =>
      account([trace(server("shop.Stock/Reserve", [0, 5], { "rpc.grpc.status_code": code }))]).outcome;
    expect([5, 16, 13].map(answer)).toEqual(["useful", "useful", "failed"]);
  });

  test("still fails a call, and a tagged operation", () => {
    expect(serve([0, 9], 200, [charge([1, 5], 404, {}, [handled([2, 4], 404)])]).tries).toEqual([
      "succeeded",
      "failed",
    ]);
    expect(serve([0, 5], 404, [], { "operation.id": "order-1" }).outcome).toBe("failed");
  });

  test("is a failure if the user's rule says so", () => {
    const errors = [{ error: "401", outcome: "failed" }];
    expect(account([trace(request([0, 5], 401))], { errors })).toMatchObject({ outcome: "failed", clientErrors: 0 });
  });
});

describe("a caller that hung up", () => {
  // request  |------ 200 ------|
  // INSERT    |-----------------------|
  test("got nothing, whether the work then failed or got done", () => {
    expect(serve([0, 2500], 200, [query([3, 3000], { $error: true })])).toMatchObject({
      outcome: "failed",
      hangUps: 1,
    });
    expect(serve([0, 2500], 200, [query([3, 3000])])).toMatchObject({ outcome: "late", hangUps: 1 });
  });

  test("is seen while the request waits for a connection", () => {
    const connect = client("pg-pool.connect", [3, 2900], { "db.system.name": "postgresql" });
    expect(serve([0, 2500], 200, [connect, query([2900, 2905])]).outcome).toBe("late");
  });

  test("is seen in Go, where the call is cancelled", () => {
    const cancelled = charge([3, 1500], "*errors.errorString", { $error: "context canceled" });
    expect(serve([0, 1501], 200, [cancelled]).hangUps).toBe(1);
    // The handler cancelled the slower of two calls.
    expect(serve([0, 1501], 200, [cancelled, query([4, 1499])]).outcome).toBe("useful");
  });

  test.each([
    ["a quick answer", [0, 900], 200, [query([3, 3000])]],
    ["a status that the handler set", [0, 2500], 202, [query([3, 3000])]],
    ["work that began with the answer", [0, 2500], 200, [query([2495, 3000])]],
    ["a send", [0, 2500], 200, [publish([3, 3000])]],
    [
      "a hedge that lost",
      [0, 2500],
      200,
      [charge([3, 2490], 200), charge([900, 3000], 200, { "attempt.kind": "hedge" })],
    ],
    [
      "work that ran beside the call that led to the answer",
      [0, 2500],
      200,
      [query([3, 3000]), charge([4, 2495], 200)],
    ],
    ["a receiving side with a fast clock", [0, 2500], 200, [handled([900, 3000], 200)]],
    [
      "a fallback on a server that never records one",
      [0, 2500],
      200,
      [query([3, 3000])],
      { $scope: "io.opentelemetry.tomcat-10.0" },
    ],
    ["a call that its hedge beat", [0, 2500], 200, [charge([3, 3000], 200), charge([900, 2490], 200)]],
  ])("is not %s", (_, ...parts) => {
    expect(serve(...parts)).toMatchObject({ outcome: "useful", hangUps: 0 });
  });
});

test("a slow 200 in Node is unconfirmed unless a call shows what it waited for", () => {
  const inNode = (code, calls) =>
    serve([0, 10_000], code, calls, { $scope: "@opentelemetry/instrumentation-http" }).unconfirmed;
  expect([inNode(200, []), inNode(200, [query([1, 9990])]), inNode(201, [])]).toEqual([1, 0, 0]);
});

describe("a connection", () => {
  const connect = (times, values = {}, children = []) =>
    client("pg-pool.connect", times, { "db.system.name": "postgresql", ...values }, children);

  test("is the wait of the next query, and not an attempt", () => {
    const [{ account: counted }] = buildOperations(trace(request([0, 100], 200, [connect([0, 80]), query([80, 90])])));
    expect(counted.attemptRecords).toMatchObject([
      { inDependency: 90_000, executing: 10_000 },
      { executing: 10_000, readings: { waiting: 80_000 } },
    ]);
  });

  test("is one unsent attempt if it fails", () => {
    const failure = { $error: "timeout exceeded when trying to connect" };
    const inner = client("pg.connect", [1, 999], { "db.system.name": "postgresql", ...failure });
    expect(serve([0, 1005], 500, [connect([1, 1000], failure, [inner])])).toMatchObject({
      outcome: "failed",
      tries: ["failed", "unsent"],
      timeouts: 1,
    });
  });

  test("is not a request with a name like it", () => {
    const calls = [{ ...charge([1, 5], 200), name: "accounts.connect" }, client("lock.acquire", [6, 9])];
    expect(serve([0, 50], 200, calls).attempts).toBe(3);
  });

  test("does not hide the call that looked up its address", () => {
    expect(serve([0, 50], 200, [charge([1, 40], 503, {}, [client("dns.lookup", [2, 4])])]).tries).toEqual([
      "succeeded",
      "rejected",
    ]);
  });
});

describe("twin spans", () => {
  test("of one call are one attempt", () => {
    const twins = [
      charge([1, 40], 200, { $scope: "fetch" }),
      charge([2, 39], 200, { $scope: "undici" }, [handled([5, 30], 200)]),
    ];
    expect(serve([0, 50], 200, twins)).toMatchObject({ attempts: 2, workMs: 75 });
    expect(
      serve([0, 50], 200, [query([1, 9], { $scope: "sqlalchemy" }), query([1.5, 8.5], { $scope: "psycopg" })]).attempts,
    ).toBe(2);
  });

  test("are not parallel calls of one library, or calls in a row", () => {
    expect(serve([0, 50], 200, [charge([1, 40], 200), charge([2, 39], 200)]).attempts).toBe(3);
    expect(serve([0, 50], 200, [query([1, 2], { $scope: "a" }), query([2, 3], { $scope: "b" })]).attempts).toBe(3);
  });

  test("of one request are one attempt", () => {
    expect(serve([0, 50], 200, [request([1, 49], 200), server("Queue.take", [2, 9])]).attempts).toBe(1);
  });
});

test("a gRPC failure above an HTTP 200 is not a success", () => {
  const reserve = (start, code) =>
    client(
      "shop.Stock/Reserve",
      [start, start + 9],
      { "rpc.system": "grpc", "rpc.grpc.status_code": code, $error: code > 0 },
      [charge([start + 1, start + 8], 200)],
    );
  expect(serve([0, 99], 200, [reserve(10, 14), reserve(30, 13), reserve(50, 0)])).toMatchObject({
    tries: ["succeeded", "rejected", "failed", "succeeded"],
    retries: 2,
    timeouts: 0,
    possibleDuplicates: 0,
  });
});

describe("the sends of an AWS call", () => {
  const AWS = { "rpc.system": "aws-api", "rpc.method": "GetItem" };
  const getItem = (values, ...endings) =>
    trace(
      request([0, 99], 200, [
        client(
          "DynamoDB.GetItem",
          [1, 90],
          { ...AWS, ...values },
          endings.map((how, at) => charge([10 * at + 2, 10 * at + 7], how, { "peer.service": undefined })),
        ),
      ]),
    );
  const listTries = (...parts) => account([getItem(...parts)]).tries.slice(1);

  test("are rejected with a 400 if the SDK tries again, or if it names throttling", () => {
    expect(listTries({}, 500, 400, 200)).toEqual(["failed", "rejected", "succeeded"]);
    expect(listTries({ $error: "api error ThrottlingException" }, 400, 400)).toEqual(["rejected", "rejected"]);
    expect(listTries({ $error: "api error ValidationException" }, 400, 400)).toEqual(["rejected", "failed"]);
    expect(listTries({ "rpc.system": "grpc" }, 400, 200)).toEqual(["failed", "succeeded"]);
  });

  test("are not retries of a permanent error when they are throttled", () => {
    const [{ operation }] = buildOperations(getItem({}, 400, 200));
    expect(operation.attempts.map(retriesPermanentError)).toEqual([false, false, false]);
  });

  test("take the call's system, and only read if the call does", () => {
    const spans = getItem({}, "TimeoutError", 200);
    const [{ operation }] = buildOperations(spans);
    const traits = [];
    buildAccount(operation, [], (kind, text) => (kind === "traits" ? traits.push(JSON.parse(text)) : 1));
    expect(traits.filter(({ system }) => system === "DynamoDB")).toHaveLength(2);
    expect(account([spans])).toMatchObject({ retries: 1, possibleDuplicates: 0 });
  });
});

describe("GraphQL", () => {
  const field = (name, fails, children = []) =>
    internal(
      `graphql.resolve ${name}`,
      [2, 4],
      { "graphql.field.name": name, $error: fails && "provider down" },
      children,
    );
  const run = (type, ...fields) =>
    internal(type, [1, 5], { "graphql.operation.type": type, "graphql.operation.name": "Pay" }, fields);

  test.each([
    ["mutation", [field("pay", true), field("log", false)], "failed"],
    ["mutation", [field("pay", false, [field("receipt", true)])], "useful"],
    ["query", [field("cart", true), field("user", false)], "useful"],
    ["query", [field("cart", true)], "failed"],
  ])("a %s is named, and judged by its top fields (%#)", (type, fields, outcome) => {
    expect(serve([0, 9], 200, [run(type, ...fields)])).toMatchObject({ name: `${type} Pay`, outcome });
  });

  test("a mutation further down fails its call, and does not name the operation", () => {
    const call = charge([1, 8], 200, {}, [handled([1, 7], 200, {}, [run("mutation", field("pay", true))])]);
    expect(serve([0, 9], 200, [call])).toMatchObject({ name: "POST /checkout", tries: ["succeeded", "failed"] });
  });
});

describe("a failover", () => {
  const ask = (host, times, code, values = {}, service = "pricing") =>
    client(
      "GET",
      times,
      { "http.request.method": "GET", "url.full": `http://${host}/price?id=7`, ...ending(code), ...values },
      [handled([times[0] + 1, times[1] - 1], code, { $service: service })],
    );
  const countRetries = (second) => serve([0, 99], 200, [ask("10.0.0.1", [1, 9], 503), second]).retries;

  test("is a retry", () => {
    expect(countRetries(ask("10.0.0.22:8080", [10, 19], 200))).toBe(1);
  });

  test("is not a fallback, another service's answer, or another request", () => {
    expect(countRetries(ask("10.0.0.2", [10, 19], 200, { "attempt.kind": "fallback" }))).toBe(0);
    expect(countRetries(ask("10.0.0.2", [10, 19], 200, {}, "cache"))).toBe(0);
    expect(countRetries(ask("10.0.0.2", [10, 19], 200, { "url.full": "http://10.0.0.2/price?id=8" }))).toBe(0);
  });

  test("is not the same path on two hosts, as entries", () => {
    const tag = { "operation.id": "order-1" };
    expect(account([trace(ask("a", [0, 9], 200, tag)), trace(ask("b", [10, 19], 200, tag, "cache"))]).steps).toBe(2);
  });
});

test("404s are polls if they end in a success, and retries if they do not", () => {
  const poll = (...codes) =>
    serve(
      [0, 99],
      200,
      codes.map((code, at) => charge([10 * at, 10 * at + 5], code)),
    );
  expect(poll(404, 404, 200)).toMatchObject({ retries: 0, amplification: 1 });
  expect(poll(404, 503, 200).retries).toBe(1);
  expect(poll(404, 404, 404).retries).toBe(2);
});

describe("spans whose parents are missing", () => {
  const lost = (at) => ({ $parent: `00000000000f000${at}` });

  test("are retries only after a failure", () => {
    const send = (...codes) =>
      account([trace(...codes.map((code, at) => charge([10 * at, 10 * at + 5], code, lost(at))))]);
    expect(send(200, 200, 200)).toMatchObject({ steps: 3, retries: 0, possibleDuplicates: 0 });
    expect(send(503, 200)).toMatchObject({ steps: 1, retries: 1 });
  });

  test("do not overrule the root of their trace", () => {
    expect(account([trace(request([0, 50], 200), handled([5, 9], 500, lost(1)))])).toMatchObject({
      outcome: "useful",
      missingParents: 1,
    });
  });
});

describe("a leaked context", () => {
  const listOutcomes = (spans) => accounts([spans]).map(({ outcome }) => outcome);

  test("gives each request an operation of its own, even beneath a tag", () => {
    const requests = [request([500, 510], 200), request([600, 610], 500)];
    expect(listOutcomes(trace(internal("startup", [0, 300], {}, requests)))).toEqual(["useful", "failed"]);
    expect(listOutcomes(trace(request([0, 9], 200, requests, { "operation.id": "order-1" })))).toEqual([
      "useful",
      "useful",
      "failed",
    ]);
  });

  test("is known from the span's flags if the leaking span never ends", () => {
    const send = ($flags) =>
      trace(
        ...[200, 500].map((code, at) =>
          request([100 * at, 100 * at + 9], code, [], { $parent: "00000000000000ff", $flags }),
        ),
      );
    expect(listOutcomes(send(0x101))).toEqual(["useful", "failed"]);
    expect(listOutcomes(send(0x301))).toHaveLength(1);
  });

  test("is not a late receiving side, or a delivery", () => {
    expect(accounts([trace(charge([0, 5], "TimeoutError", {}, [request([50, 60], 200)]))])).toHaveLength(1);
    expect(accounts([trace(publish([0, 5], {}, [deliver([50, 60], { $service: "shop" })]))])).toHaveLength(1);
  });
});

test("a message with no id is an operation once a consumer takes it", () => {
  const spans = trace(request([0, 9], 202, [publish([1, 3], {}, [deliver([20, 30], { $error: true })])]));
  expect(accounts([spans]).map(({ outcome }) => outcome)).toEqual(["useful", "failed"]);
});

test("an id on a framework's span tags the whole request", () => {
  const handler = internal("request handler", [1, 8], { "http.route": "/checkout", "operation.id": "order-1" });
  expect(serve([0, 9], 500, [handler])).toMatchObject({ id: "order-1", name: "POST /checkout", outcome: "failed" });
});

describe("an error", () => {
  const fail = (values) =>
    buildOperations(trace(request([0, 9], 500, [query([1, 5], values)])))[0].operation.attempts[1];
  const thrown = (values) => ({ $error: true, $events: [["exception", values]] });

  test.each([
    [{ $error: true, "db.response.status_code": "22012", "error.type": "DataError" }, "22012"],
    [{ $error: 'relation "orders" is missing on shard 17' }, 'relation "orders" is missing on shard …'],
    [thrown({ "exception.type": "*errors.errorString", "exception.message": "bad row 0x1f" }), "bad row …"],
    [{ $error: true }, "error"],
  ])("is named by its code, its type or its message (%#)", (values, name) => {
    expect(fail(values).outer.fact.shape.error).toBe(name);
  });

  test("that is only a cache miss is a success", () => {
    expect(fail({ $error: "redis: nil" }).outcome).toBe("succeeded");
  });

  test("is judged by its own cause, when only the stack traces differ", () => {
    const wrap = (start, cause) =>
      charge(
        [start, start + 5],
        "ResourceAccessException",
        thrown({ "exception.stacktrace": `ResourceAccessException\n\tat a.b\nCaused by: java.net.${cause}\n\tat c.d` }),
      );
    expect(serve([0, 99], 500, [wrap(1, "ConnectException"), wrap(20, "http.HttpTimeoutException")]).tries).toEqual([
      "failed",
      "unsent",
      "uncertain",
    ]);
  });

  test("in a read leaves nothing uncertain", () => {
    const timeOut = (name, values) =>
      serve([0, 99], 500, [client(name, [1, 90], { "error.type": "TimeoutError", $error: true, ...values })]).outcome;
    expect(timeOut("SELECT orders", { "db.system.name": "postgresql" })).toBe("failed");
    expect(timeOut("shop.Stock/GetLevel", { "rpc.system": "grpc" })).toBe("failed");
    expect(timeOut("shop.Stock/GetOrCreate", { "rpc.system": "grpc" })).toBe("uncertain");
  });
});

test("Micrometer's keys are read only on its own spans", () => {
  const ask = (values) =>
    account([trace(client("call", [0, 5], { method: "POST", status: "503", ...values }))]).outcome;
  expect([ask({ uri: "/charge", outcome: "SERVER_ERROR" }), ask({})]).toEqual(["rejected", "useful"]);
});

test("a key that the user maps needs none of Micrometer's other keys", () => {
  const spans = trace(client("call", [0, 5], { status: "503" }));
  expect(account([spans], { mapping: { "http.response.status_code": ["status"] } }).outcome).toBe("rejected");
});

test("NServiceBus's delayed retry continues its message", () => {
  const id = { "nservicebus.message_id": "m-1", "messaging.destination.name": undefined };
  const sent = { $trace: "ab".padStart(32, "0"), $id: "00000000000000ab" };
  const traces = [
    trace(publish([0, 4], { ...id, ...sent }, [deliver([20, 50], { ...id, $error: true })])),
    trace(deliver([9000, 9030], { ...id, $links: [sent] })),
  ];
  expect(account(traces)).toMatchObject({ outcome: "useful", retries: 1 });
});
