import { describe, expect, test } from "vitest";
import { account } from "../support/ledger";
import { charge, client, deliver, handled, internal, query, server, trace } from "../support/spans";

const judgeFirstAttempt = (span) => account([trace(span)]).tries[0];
const thrown = (type, message = "") => ({
  $events: [["exception", { "exception.type": type, "exception.message": message }]],
});

describe("a call with no receiving side", () => {
  test.each([
    [200, {}, "succeeded"],
    [404, {}, "failed"],
    [500, {}, "failed"],
    [429, {}, "rejected"],
    [503, {}, "rejected"],
    [502, {}, "uncertain"],
    [504, {}, "uncertain"],
    [200, { "operation.outcome": "failed" }, "failed"],
    [200, { "attempt.outcome": "Expired" }, "expired"],
    ["TypeError", {}, "failed"],
    ["Error", thrown("ECONNREFUSED"), "unsent"],
    ["Error", thrown("ECONNRESET"), "uncertain"],
    ["TimeoutError", thrown("ETIMEDOUT"), "uncertain"],
    ["UND_ERR_CONNECT_TIMEOUT", {}, "unsent"],
    [200, { "error.type": 23, $error: true }, "uncertain"],
    ["ConnectTimeout", {}, "unsent"],
    ["ConnectionError", thrown("requests.exceptions.ConnectionError", "NewConnectionError('refused')"), "unsent"],
    ["ConnectionError", thrown("requests.exceptions.ConnectionError", "Connection aborted."), "uncertain"],
    ["PoolTimeout", {}, "unsent"],
    ["java.net.http.HttpConnectTimeoutException", {}, "unsent"],
    ["java.net.SocketTimeoutException", {}, "uncertain"],
    ["*net.OpError", { $error: "dial tcp 10.0.0.1:80: connect: connection refused" }, "unsent"],
    ["*net.OpError", { $error: "read tcp 10.0.0.1:80: read: connection reset by peer" }, "uncertain"],
    ["*errors.errorString", { $error: "EOF" }, "uncertain"],
    ["name_resolution_error", {}, "unsent"],
    ["System.Threading.Tasks.TaskCanceledException", {}, "uncertain"],
    ["io.github.resilience4j.bulkhead.BulkheadFullException", {}, "rejected"],
    ["Polly.CircuitBreaker.BrokenCircuitException", {}, "rejected"],
    ["Error", { "breaker.state": "OPEN" }, "rejected"],
  ])("ending in %s %j is %s", (how, values, outcome) => {
    expect(judgeFirstAttempt(charge([0, 100], how, values))).toBe(outcome);
  });

  test("with no status code is not a success, unless its tracer never sends one", () => {
    expect(judgeFirstAttempt(client("GET", [0, 5], { "http.request.method": "GET" }))).toBe("uncertain");
    expect(judgeFirstAttempt(client("GET", [0, 5], { "http.method": "GET" }))).toBe("succeeded");
  });
});

// call    |------- gives up at 100 -------|
// server   |-----------------------------...
describe("a caller that gave up", () => {
  test.each([
    [300, 200, {}, "abandoned"],
    [40, 200, {}, "abandoned"],
    [125, 200, {}, "uncertain"],
    [75, 200, {}, "uncertain"],
    [126, 200, {}, "abandoned"],
    [101, 200, { "attempt.effect": "committed" }, "abandoned"],
    [300, 500, {}, "failed"],
    [300, 503, {}, "rejected"],
  ])("on a server that ends at %d with %d %j is %s", (end, code, values, outcome) => {
    expect(judgeFirstAttempt(charge([0, 100], "TimeoutError", {}, [handled([1, end], code, values)]))).toBe(outcome);
  });

  test("through a gateway is abandoned if the server finished", () => {
    expect(judgeFirstAttempt(charge([0, 100], 504, {}, [handled([1, 300], 200)]))).toBe("abandoned");
  });

  test("in a breaker's timeout is abandoned if the call went on to succeed", () => {
    const breaker = internal("try", [0, 100], { "attempt.number": 1, "error.type": "TimeoutError", $error: true }, [
      charge([0, 110], 200),
    ]);
    expect(judgeFirstAttempt(breaker)).toBe("abandoned");
  });
});

describe("gRPC", () => {
  const call = (code, values, serverCode) =>
    judgeFirstAttempt(
      client(
        "Pay",
        [0, 100],
        { "rpc.grpc.status_code": code, $error: code !== 0, ...values },
        serverCode === undefined ? [] : [server("Pay", [1, 200], { "rpc.grpc.status_code": serverCode })],
      ),
    );

  test.each([
    [0, {}, 0, "succeeded"],
    [3, {}, 3, "failed"],
    [8, {}, 8, "rejected"],
    ["RESOURCE_EXHAUSTED", {}, undefined, "rejected"],
    [14, {}, 14, "rejected"],
    [14, {}, undefined, "uncertain"],
    [14, { "grpc.error_message": "14 UNAVAILABLE: No connection established" }, undefined, "unsent"],
    [4, {}, 0, "abandoned"],
    [4, {}, 1, "uncertain"],
  ])("%s %j, with the server's %s, is %s", (code, values, serverCode, outcome) => {
    expect(call(code, values, serverCode)).toBe(outcome);
  });
});

test("a refusal or a gateway error after doing work is a failure", () => {
  for (const code of [503, 504]) expect(judgeFirstAttempt(handled([0, 9], code, {}, [query([1, 2])]))).toBe("failed");
});

test("a receiving side that threw its own dependency's error has failed, and was certainly reached", () => {
  expect(judgeFirstAttempt(deliver([0, 9], { $error: true, ...thrown("ECONNREFUSED") }))).toBe("failed");
  expect(judgeFirstAttempt(handled([0, 9], "TimeoutError"))).toBe("failed");
});

test("a delivery whose end no span shows is uncertain", () => {
  expect(
    judgeFirstAttempt(deliver([0, 9], { "messaging.operation.type": "receive", "messaging.message.id": "m" })),
  ).toBe("uncertain");
});
