import { expect, test } from "vitest";
import { chooseDrawnLayers, listEdges, parseNodeId } from "../../components/layers/graph";
import { queryDiagnosis } from "../../lib/findings/findings";
import { formatLayer, makeLayerFormatter } from "../../lib/format";
import { DEFAULT_RULES } from "../../lib/ledger/rules/counting-rules";
import { queryModel } from "../../lib/model/what-if";
import { identifyCallee, pickCalledService } from "../../lib/queries/layers/callee";
import { queryLayers } from "../../lib/queries/layers/layers";
import { queryOperation } from "../../lib/queries/operations/detail";
import { charge, checkout, client, deliver, handled, publish, query, T0, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const ADDRESS = "10.0.0.7:8080";

let orders = 0;
const order = (t, children, values = {}) =>
  trace(checkout([t, t + 50], { "operation.id": `order-${++orders}`, ...values }, children));
const at = (address) => ({ "peer.service": undefined, "url.full": `http://${address}/charge` });
const answered = (t, address, $service, values = {}) =>
  charge([t, t + 9], 200, { ...at(address), ...values }, [handled([t + 1, t + 8], 200, { $service })]);
const refused = (t, address, values = {}) => charge([t, t + 2], "ECONNREFUSED", { ...at(address), ...values });
const unnamed = (t, $service) =>
  client(`Call ${$service}`, [t, t + 9], {}, $service ? [handled([t + 1, t + 8], 200, { $service })] : []);

async function open(...traces) {
  const ledger = await TestLedger.open({ tuning: QUICK });
  ledger.now = T0 + 30 * DAY;
  return (await ledger.take(...traces)).store;
}

const listLayers = async (store, ...more) => (await queryLayers(store, ...(more.length ? more : [{}]))).layers;

/** Writes each edge of the graph. `*` is the label at which the edges of one layer meet, and `.` is an unknown caller. */
const drawGraph = (layers) =>
  chooseDrawnLayers(layers)
    .flatMap(listEdges)
    .map((edge) =>
      edge
        .slice(0, 2)
        .map(parseNodeId)
        .map(({ kind, name }) => ({ fork: "*", entry: ".", queue: `[${name}]` })[kind] ?? name)
        .join(" "),
    )
    .sort();

const calls = (values) => ({ service: "shop", calling: 10, receiving: 0, ...values });
const answers = (service, receiving = 10) => ({ service, calling: 0, receiving });

test.each([
  ["payments", ADDRESS, [calls(), answers("payments", 1)]],
  ["PostgreSQL (orders)", ADDRESS, [calls({ system: "postgresql", database: "orders" }), calls()]],
  ["PostgreSQL", ADDRESS, ["a", "b"].map((database) => calls({ system: "postgresql", database }))],
  ["PostgreSQL (ledger)", "ledger", [calls({ system: "postgresql" })]],
  ["PostgreSQL", "postgres", [calls({ system: "postgresql" })]],
  ["MySQL", ADDRESS, [calls({ system: "other_sql", calling: 99 }), calls({ system: "mysql" })]],
  ["Redis", ADDRESS, [calls({ system: "redis", database: "3" })]],
  ["OpenAI", "openai", [calls()]],
  ["surrealdb", ADDRESS, [calls({ system: "surrealdb" })]],
  ["receipts", "https://sqs.example.com/1/receipts", [calls({ destination: "https://sqs.example.com/1/receipts" })]],
  ["cart and stock", ADDRESS, [calls(), answers("stock", 7), answers("cart", 3)]],
  [`4 services at ${ADDRESS}`, ADDRESS, [calls(), ...["a", "b", "c", "d"].map((name) => answers(name))]],
  ["api.example.com:443", "api.example.com:443", [calls()]],
  ["unknown", "shop", [calls()]],
  ["payments and unknown", "shop", [calls(), answers("payments", 5)]],
  ["shop", "shop", [calls(), answers("shop")]],
])("the callee is named %s when `to` is %s", (name, to, traits) => {
  expect(identifyCallee({ from: "shop", to }, traits).callee).toBe(name);
});

test.each([
  ["payments", ADDRESS, [calls(), answers("payments")]],
  ["postgresql", ADDRESS, [calls({ system: "postgresql", database: "orders" })]],
  [ADDRESS, ADDRESS, [calls(), answers("stock", 7), answers("cart", 3)]],
  [null, "shop", [calls()]],
])("the service of a finding is %s when `to` is %s", (service, to, traits) => {
  const layer = { from: "shop", to };
  expect(pickCalledService({ ...layer, ...identifyCallee(layer, traits) })).toBe(service);
});

test("layers keep their addresses, gain names, and can be searched by either", async () => {
  const database = { "server.address": "10.0.0.9", "server.port": 5432, "db.namespace": "orders" };
  const store = await open(
    order(0, [answered(0, ADDRESS, "payments"), query([20, 25], database)]),
    order(100, [answered(100, "10.0.0.8:8080", "payments")]),
  );
  const layers = await listLayers(store);
  expect(layers.map(({ to, callee, service, system }) => [to, callee, service, system])).toEqual([
    [ADDRESS, "payments", "payments", null],
    ["10.0.0.8:8080", "payments", "payments", null],
    ["10.0.0.9:5432", "PostgreSQL (orders)", null, "postgresql"],
  ]);
  expect(layers.map(makeLayerFormatter(layers))).toEqual([
    `shop → payments at ${ADDRESS}`,
    "shop → payments at 10.0.0.8:8080",
    "shop → PostgreSQL (orders)",
  ]);
  expect(drawGraph(layers)).toEqual(["shop PostgreSQL (orders)", "shop payments", "shop payments"]);
  const search = async (contains) => (await listLayers(store, {}, 10, { contains })).map(({ to }) => to);
  expect([await search("postgres"), await search("0.8")]).toEqual([["10.0.0.9:5432"], ["10.0.0.8:8080"]]);
});

test("calls that name no callee lead to each service that answered, and never back to the caller", async () => {
  const store = await open(
    order(0, [unnamed(0, "cart"), unnamed(10, "stock")]),
    order(100, [client("GET", [100, 110], { $service: "search" })], { $service: "search" }),
  );
  const layers = await listLayers(store);
  expect(layers.map(formatLayer)).toEqual(["shop → cart and stock", "search → unknown"]);
  expect(drawGraph(layers)).toEqual(["* cart", "* stock", "search unknown", "shop *"]);
  const { attempts } = await queryOperation(store, DEFAULT_RULES, { id: `order-${orders - 1}` }, T0 + DAY);
  expect(attempts.map(({ to, callee }) => [to, callee])).toEqual([
    ["shop", "cart"],
    ["shop", "stock"],
  ]);
});

test.each([
  ["the same name", "orders", "orders", ["[orders] worker", "shop [orders]"]],
  ["the name of the sender's service", "shop", "shop", ["[shop] worker", "shop [shop]"]],
  ["an exchange on one side", "<default>", "receipts", ["[receipts] worker", "shop [receipts]"]],
])("a queue is joined to its consumer, with %s", async (_, sent, consumed, graph) => {
  const delivery = deliver([10, 20], { "messaging.destination.name": consumed });
  const store = await open(order(0, [publish([0, 5], { "messaging.destination.name": sent }, [delivery])]));
  expect(drawGraph(await listLayers(store))).toEqual(graph);
});

test("a callee that is down has the name that it had before, in layers, findings, the model and an operation", async () => {
  const outage = Array.from({ length: 300 }, (_, number) => {
    const t = 3 * DAY + 100 * number;
    return order(
      t,
      [0, 10, 20].map((wait) => refused(t + wait, ADDRESS)),
      { $error: true },
    );
  });
  const store = await open(order(0, [answered(0, ADDRESS, "payments")]), ...outage);
  const [window, now] = [{ from: T0 + 3 * DAY, to: T0 + 3 * DAY + 30_000 }, T0 + 4 * DAY];
  const ledger = { store, rules: DEFAULT_RULES };
  const named = { to: ADDRESS, callee: "payments" };

  expect(await listLayers(store, window)).toMatchObject([{ ...named, service: null }]);
  expect((await queryModel(ledger, window, now)).model.layers).toMatchObject([named]);
  const { findings } = await queryDiagnosis(ledger, window, now);
  expect(findings[0]).toMatchObject({
    ...named,
    service: "payments",
    title: expect.stringMatching(/^payments is failing/),
  });
  const { operation } = await queryOperation(store, DEFAULT_RULES, { id: `order-${orders - 1}` }, now);
  expect(operation.explanation).toContain("2 retries at shop → payments");
});

test("the latest owner of an address names it, and another caller's view counts unless the address is local", async () => {
  const t = 2 * DAY + 5 * HOUR;
  const search = { $service: "search" };
  const store = await open(
    order(0, [answered(0, ADDRESS, "mailer")]),
    order(t - HOUR, [answered(t - HOUR, ADDRESS, "payments"), answered(t - HOUR + 10, "localhost:3500", "cart")]),
    order(t, [refused(t, ADDRESS)]),
    order(t, [refused(t, ADDRESS, search), refused(t + 10, "localhost:3500", search)], search),
  );
  expect((await listLayers(store, { from: T0 + t })).map(formatLayer).sort()).toEqual([
    "search → localhost:3500",
    "search → payments",
    "shop → payments",
  ]);
});

test("a gRPC service that could not be reached is the service of that name that answered the same caller", async () => {
  const unreached = (t, name) => charge([t, t + 2], "ECONNREFUSED", { "peer.service": name });
  const store = await open(
    order(0, [answered(0, ADDRESS, "inventory-service")]),
    order(100, [unreached(100, "shop.v1.Inventory"), unreached(110, "shop.v1.Prices")]),
  );
  expect((await listLayers(store)).map(({ to, callee }) => [to, callee])).toEqual([
    [ADDRESS, "inventory-service"],
    ["shop.v1.Inventory", "inventory-service"],
    ["shop.v1.Prices", "shop.v1.Prices"],
  ]);
});
