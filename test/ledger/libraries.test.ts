import { describe, expect, test } from "vitest";
import { account, accounts } from "../support/ledger";
import { charge, checkout, client, handled, internal, query, server, trace } from "../support/spans";

test("old Python conventions name the callee only in the URL", () => {
  const call = (url) => client("GET", [0, 5], { "http.method": "GET", "http.url": url, "http.status_code": 200 });
  expect(
    account([trace(checkout([0, 9], {}, [call("https://pay.example/a?b"), call("http://tax:8080")]))]).layers,
  ).toEqual({ "shop > pay.example:443": 1, "shop > tax:8080": 1 });
});

test.each([
  ["com.alibaba.csp.sentinel.slots.block.flow.FlowException", "", "rejected"],
  [
    "com.netflix.hystrix.exception.HystrixRuntimeException",
    "Pay short-circuited and no fallback available.",
    "rejected",
  ],
  ["com.netflix.hystrix.exception.HystrixRuntimeException", "Pay timed-out and fallback failed.", "uncertain"],
  ["com.netflix.hystrix.exception.HystrixRuntimeException", "Pay failed and fallback failed.", "failed"],
  ["Polly.CircuitBreaker.BrokenCircuitException`1[System.Net.Http.HttpResponseMessage]", "", "rejected"],
  ["io.netty.channel.AbstractChannel$AnnotatedConnectException", "", "unsent"],
  ["ClientConnectorError", "", "unsent"],
  ["ServerDisconnectedError", "", "uncertain"],
])("%s %j is %s", (type, message, outcome) => {
  expect(account([trace(charge([0, 5], type, { $error: message || true }))]).tries).toEqual([outcome]);
});

test.each([
  ["grpc-go", client, server],
  ["grpc-java, which sets no kinds", internal, internal],
])("the native attempts of %s", (_, sent, received) => {
  const attempt = (number, $error, children) =>
    internal(
      "Attempt.pay.Payments.Charge",
      [10 * number, 10 * number + 5],
      { "previous-rpc-attempts": number, $error },
      children,
    );
  const tries = [
    attempt(0, "UNAVAILABLE: Error while dialing"),
    attempt(1, false, [received("Recv.pay.Payments.Charge", [11, 14], { $service: "payments" })]),
  ];
  expect(account([trace(sent("Sent.pay.Payments.Charge", [0, 15], {}, tries))])).toMatchObject({
    tries: ["unsent", "succeeded"],
    steps: 1,
    layers: { "shop > pay.Payments": 2 },
  });
});

describe("Envoy", () => {
  const tried = (start, status, response_flags, values) =>
    client("router payments egress", [start, start + 5], {
      component: "proxy",
      upstream_cluster: "outbound|80||payments.svc",
      "http.status_code": status,
      response_flags,
      ...values,
    });

  test.each([
    ["503", "UO", "rejected"],
    ["503", "UF", "unsent"],
    ["504", "UT", "uncertain"],
    ["503", "UC", "uncertain"],
    ["503", "UF,URX", "uncertain"],
    ["0", "-", "uncertain"],
    ["200", "-", "succeeded"],
  ])("%s with flags %s is %s", (status, flags, outcome) =>
    expect(account([trace(tried(0, status, flags))]).tries).toEqual([outcome]),
  );

  test("its tries are one step, in the cluster's layer", () => {
    const gateway = server("ingress", [0, 9], {}, [tried(0, "503", "-"), tried(1, "200", "-", { "retry.count": "1" })]);
    expect(account([trace(gateway)])).toMatchObject({ attempts: 3, steps: 2, layers: { "shop > payments.svc": 2 } });
  });
});

describe("AWS SDKs", () => {
  const call = (values, children) =>
    client("DynamoDB.PutItem", [0, 100], { "rpc.system": "aws-api", "rpc.service": "DynamoDB", ...values }, children);
  const retried = { attempts: 3, steps: 1, outcome: "useful", layers: { "shop > DynamoDB": 3 } };

  test("Python counts the retries inside one span, whose time counts once", () => {
    expect(account([trace(call({ retry_attempts: 2 }))])).toMatchObject({ ...retried, workMs: 100 });
    expect(account([trace(call({ retry_attempts: 0 }))]).attempts).toBe(1);
  });

  test("Java has an event for each failed response, the last included", () => {
    const $events = [["HTTP request failure"], ["HTTP request failure"]];
    expect(account([trace(call({ $events }))])).toMatchObject(retried);
    expect(account([trace(call({ $events, $error: true }))]).attempts).toBe(2);
  });

  test("Go's attempts have no status, so the requests inside them give the outcome", () => {
    const $scope = "github.com/aws/aws-sdk-go-v2/service/dynamodb";
    const tries = [503, undefined, 200].map((code, at) =>
      internal("Attempt", [20 * at, 20 * at + 19], { $scope, "operation.attempt": at + 1 }, [
        internal("DoHTTPRequest", [20 * at, 20 * at + 5], { $scope, "http.status_code": code }),
      ]),
    );
    expect(account([trace(call({ $scope }, [internal("RetryLoop", [0, 99], { $scope }, tries)]))])).toMatchObject({
      ...retried,
      tries: ["rejected", "uncertain", "succeeded"],
    });
  });
});

describe("sampling", () => {
  test.each([
    ["ot=th:c", 4],
    ["vendor=1,ot=rv:0123456789abcd;th:8", 2],
    ["ot=p:3;r:9", 8],
  ])("the trace state %s gives a weight of %d, and the operation is still counted as one", ($state, weight) => {
    expect(account([trace(handled([0, 5], 200, { $state }, [query([1, 2], { $state })]))])).toMatchObject({
      demand: 1,
      sampled: 1,
      estimates: { demand: weight, attempts: 2 * weight },
    });
  });

  test("an operation in several sampled traces gets no estimate, and a threshold of zero is no sampling", () => {
    expect(account([0, 9].map((at) => trace(checkout([at, at + 5], { $state: "ot=th:8" }))))).toMatchObject({
      sampled: 1,
      estimates: null,
    });
    expect(account([trace(checkout([0, 5], { $state: "ot=th:0" }))]).sampled).toBe(0);
  });
});

describe("the configuration", () => {
  const spans = () => [
    trace(handled([0, 500], 200, {}, [charge([1, 5], 404, { "peer.service": "cache" }), query([10, 20])])),
  ];

  test("maps a header however an SDK spells it", () => {
    const tagged = trace(handled([0, 5], 200, { "http.request.header.x_order_id": ["7"] }));
    expect(account([tagged], { mapping: { "operation.id": ["http.request.header.X-Order-Id"] } }).id).toBe("7");
  });

  test("gives a deadline to operations that state none", () => {
    const outcome = (rule) => account(spans(), { deadlines: [{ afterMs: 100, ...rule }] }).outcome;
    expect(
      [{ operation: "POST *" }, { to: "payments" }, { operation: "GET *" }, { from: "shop" }].map(outcome),
    ).toEqual(["late", "late", "useful", "useful"]);
  });

  test("gives an error another outcome, in one layer or operation", () => {
    const tries = (rule) =>
      account(spans(), { errors: [{ error: "404", outcome: "succeeded", ...rule }] }).attemptOutcomes.failed;
    expect([{ to: "cache" }, { to: "other" }, { operation: "other" }].map(tries)).toEqual([0, 1, 1]);
  });

  test("ignores spans, or whole operations", () => {
    expect(account(spans(), { ignore: [{ to: "cache" }, { service: "payments", span: "INS*" }] }).attempts).toBe(1);
    expect(accounts(spans(), { ignore: [{ operation: "POST /charge" }] })).toEqual([]);
  });
});
