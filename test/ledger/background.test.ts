import { describe, expect, test } from "vitest";
import { account, accounts, backgroundRuns } from "../support/ledger";
import { charge, client, deliver, internal, query, server, trace } from "../support/spans";

const get = (path, times = [0, 5], values = {}, children = []) =>
  server(
    `GET ${path}`,
    times,
    { "http.request.method": "GET", "url.path": path, "http.response.status_code": 200, ...values },
    children,
  );
const select = (times, values = {}) => client("SELECT outbox", times, { "db.system.name": "postgresql", ...values });
const call = (method, times, code, values = {}) =>
  client(method, times, {
    "rpc.system": "grpc",
    "rpc.grpc.status_code": code,
    "server.address": "flags",
    $error: code > 0,
    ...values,
  });
const listKinds = (...roots) => backgroundRuns(roots.map((root) => trace(root))).map(([kind]) => kind);

describe("a call to a database", () => {
  test("with no parent is background work, and its failure is kept", () => {
    expect(backgroundRuns([trace(select([0, 5])), trace(select([9, 12], { $error: true }))])).toEqual([
      ["database", "SELECT outbox", "useful"],
      ["database", "SELECT outbox", "failed"],
    ]);
  });

  test("is named in place of the connection around it", () => {
    const connect = client("pg-pool.connect", [0, 1], { "db.system.name": "postgresql" }, [select([1, 5])]);
    expect(backgroundRuns([trace(connect)])).toEqual([["database", "SELECT outbox", "useful"]]);
  });

  test("is not a delivery from a queue that a database holds", () => {
    expect(account([trace(deliver([0, 5], { "db.system.name": "redis" }))]).outcome).toBe("useful");
  });

  test("is demand if it has an id, or if its parent has merely not arrived", () => {
    expect(account([trace(select([0, 5], { "operation.id": "report-1" }))]).outcome).toBe("useful");
    expect(account([trace(select([0, 5], { $parent: "00000000000000ff" }))]).outcome).toBe("useful");
  });
});

test("probes and scrapes are known by their path or their user agent", () => {
  const probes = ["/healthz", "/shop/actuator/health/liveness", "/api/v1/alive", "/up"].map((path) => get(path));
  const scrapes = [
    get("/metrics"),
    get("/actuator/prometheus"),
    get("/stats", [0, 5], { "user_agent.original": "Prometheus/3.1" }),
  ];
  expect(listKinds(...probes, ...scrapes)).toEqual(["probe", "probe", "probe", "probe", "scrape", "scrape", "scrape"]);
});

test("a real request can have such a word in its path", () => {
  const page = get("/metrics", [0, 5], { "user_agent.original": "Mozilla/5.0" });
  expect(
    accounts([get("/patients/7/health"), get("/api/metrics"), get("/sign/up"), page].map((root) => trace(root))),
  ).toHaveLength(4);
});

test("a person can open a page that has the name of a probe", () => {
  const open = (path) => get(path, [0, 5], { "user_agent.original": "Mozilla/5.0" });
  expect(listKinds(open("/live"), open("/api/ready"))).toEqual([]);
  expect(listKinds(open("/health/live"), get("/live"))).toEqual(["probe", "probe"]);
});

describe("a stream", () => {
  test("that its deadline renews has not failed", () => {
    expect(backgroundRuns([trace(call("flags.Service/Sync", [0, 600_000], 4))])).toEqual([
      ["stream", "flags.Service/Sync", "useful"],
    ]);
  });

  test("that cannot be opened has failed", () => {
    expect(backgroundRuns([trace(call("flags.Service/EventStream", [0, 2], 14))])).toEqual([
      ["stream", "flags.Service/EventStream", "failed"],
    ]);
  });

  test("needs to last longer, the less its name says", () => {
    expect(
      listKinds(
        get("/sse", [0, 1000]),
        get("/events", [0, 2000]),
        get("/chat/stream", [0, 30_000]),
        get("/x", [0, 300_000]),
      ),
    ).toHaveLength(4);
    expect(
      listKinds(
        get("/sse", [0, 900]),
        get("/events", [0, 1900]),
        get("/chat/stream", [0, 29_000]),
        get("/x", [0, 290_000]),
      ),
    ).toEqual([]);
  });

  test("is not a request that is slow because of its calls", () => {
    expect(
      listKinds(
        get("/events", [0, 60_000], {}, [select([1, 59_000])]),
        get("/events", [0, 3000], {}, [select([2990, 2995])]),
      ),
    ).toEqual([]);
  });

  test("is not a request that is slow because of very many calls", () => {
    const calls = Array.from({ length: 3000 }, (_, at) => select([100 * at, 100 * at + 90]));
    expect(listKinds(get("/export", [0, 300_000], {}, calls))).toEqual([]);
  });

  test("is not a request that got no answer, or that only has a similar name", () => {
    const timedOut = { "http.request.method": "GET", "url.path": "/report", "error.type": "TimeoutError" };
    expect(
      listKinds(
        client("GET", [0, 300_000], timedOut),
        get("/events", [0, 15_000], { "http.response.status_code": 504 }),
        get("/ws/rest/patients", [0, 1500]),
        call("shop.Users/SubscriberCount", [0, 2500], 0),
        call("shop.Auctions/WatchItem", [0, 5], 5),
      ),
    ).toEqual([]);
  });

  test("is not a slow list of events that a user stopped waiting for", () => {
    const list = client(
      "GET",
      [5, 4000],
      { "http.request.method": "GET", "url.path": "/events", "http.response.status_code": 200 },
      [get("/events", [6, 3999], { $service: "calendar" }, [select([7, 3990])])],
    );
    expect(account([trace(get("/agenda", [0, 2500], {}, [list]))])).toMatchObject({ outcome: "late", hangUps: 1 });
  });

  test("that a request opened is no part of that request", () => {
    const spans = trace(get("/ads", [0, 1500], {}, [call("flags.Service/EventStream", [5, 600_000], 4)]));
    expect(account([spans])).toMatchObject({ outcome: "useful", attempts: 1, workMs: 1500 });
    expect(backgroundRuns([spans])).toEqual([["stream", "flags.Service/EventStream", "useful"]]);
  });
});

test("a scheduled task is a poll if it only reads, and an operation if it writes", () => {
  const task = (...calls) =>
    trace(internal("Jobs.run", [0, 20], { $scope: "io.opentelemetry.spring-scheduling-3.1" }, calls));
  expect(backgroundRuns([task(select([1, 5]))])).toEqual([["schedule", "Jobs.run", "useful"]]);
  expect(accounts([task(select([1, 5]), query([6, 9])), task(charge([1, 5], 200))])).toHaveLength(2);
});
