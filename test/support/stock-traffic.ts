// Random traces of the kinds that stock instrumentation makes. In each, one span changes what the others mean.
import { charge, client, deliver, ending, handled, internal, publish, query, server, trace } from "./spans";

export function randomStockTrace(random, start) {
  const at = (from, to) => [start + from, start + to];
  const pickCode = () => random.pick([200, 200, 404, 500, 503]);
  const failSometimes = (...errors) => ({ $error: random.chance(0.4) && random.pick(errors) });
  const request = (path, times, children, values) =>
    server(
      `GET ${path}`,
      times,
      { "http.request.method": "GET", "url.path": path, ...ending(200), ...values },
      children,
    );
  const connect = (times, children) =>
    client(
      "pg-pool.connect",
      times,
      { "db.system.name": "postgresql", ...failSometimes("timeout exceeded when trying to connect") },
      children,
    );
  const watch = (times) =>
    client("flags.Service/EventStream", times, { "rpc.system": "grpc", "rpc.grpc.status_code": 4 });
  const field = () =>
    internal("graphql.resolve", at(2, 4), { "graphql.field.name": "pay", ...failSometimes("declined") });
  const wrapped = (times) => {
    const stack = `at line ${random.below(99)}\nCaused by: ${random.pick(["ConnectException", "HttpTimeoutException"])}`;
    return charge(times, "ResourceAccessException", { $events: [["exception", { "exception.stacktrace": stack }]] });
  };
  const leaked = (values) =>
    [500, 600].map((from) =>
      request("/cart", at(from, from + 9), [query(at(from + 1, from + 5))], { ...ending(pickCode()), ...values }),
    );
  const handler = () =>
    internal("handler", at(1, 8), { "http.route": "/cart", "operation.id": `cart${random.below(3)}` }, [
      query(at(2, 5)),
    ]);
  const ask = (host, times) =>
    charge(times, pickCode(), { "peer.service": undefined, "url.full": `http://${host}/price` });

  const kinds = {
    leakedContext: () => [internal("start-up", at(0, 300), {}, leaked())],
    leakThatNeverEnds: () => leaked({ $parent: "00000000ffffffff", $flags: random.pick([0x101, 0x301]) }),
    stream: () => [request(random.pick(["/sse", "/events"]), at(0, 2500), [query(at(1, random.pick([5, 2400])))])],
    openedStream: () => [request("/ads", at(0, 50), [watch(at(5, 4000))])],
    probe: () => [
      request(random.pick(["/healthz", "/metrics", "/cart"]), at(0, 9), [query(at(1, 5))], ending(pickCode())),
    ],
    poller: () => [connect(at(0, 2), [query(at(2, 5), failSometimes("redis: nil", "deadlock detected"))])],
    schedule: () => [internal("Jobs.run", at(0, 9), { $scope: "spring-scheduling" }, [query(at(1, 5))])],
    connection: () => [request("/cart", at(0, 99), [connect(at(1, 80)), query(at(80, 90))])],
    twins: () => [
      request("/cart", at(0, 50), [
        charge(at(1, 40), 200, { $scope: "fetch" }),
        charge(at(2, 39), 200, { $scope: "undici" }, [handled(at(5, 30), 200)]),
      ]),
    ],
    hangUp: () => [request("/cart", at(0, 2500), [query(at(3, 3000), failSometimes("deadlock detected"))])],
    graphql: () => [
      request("/graphql", at(0, 9), [
        internal("run", at(1, 5), { "graphql.operation.type": random.pick(["query", "mutation"]) }, [field(), field()]),
      ]),
    ],
    messageWithNoId: () => [
      request("/cart", at(0, 9), [publish(at(1, 3), {}, [deliver(at(20, 30), failSometimes("no stock"))])]),
    ],
    handlerTag: () => [
      charge(at(0, 10), 200, {}, [request("/cart", at(0, 9), [handler(), handler()], ending(pickCode()))]),
    ],
    wrappedErrors: () => [request("/cart", at(0, 99), [wrapped(at(1, 9)), wrapped(at(20, 29))], ending(500))],
    failover: () => [request("/cart", at(0, 99), [ask("a", at(1, 9)), ask("b", at(20, 29)), ask("b", at(40, 49))])],
  };
  return trace(...random.pick(Object.values(kinds))());
}
