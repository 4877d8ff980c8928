import { afterAll, beforeAll, expect, test } from "vitest";
import { Product } from "../support/product";
import { charge, checkout, T0, toRequest, trace } from "../support/spans";

const AWKWARD_IDS = ["a/b?c#d", "100% '; --", "订单 7", "nul\u0000here", "a%2Fb"];
const product = new Product();

beforeAll(async () => {
  await product.start();
  const many = Array.from({ length: 600 }, (_, at) =>
    trace(
      checkout(
        [at * 100, at * 100 + 50],
        { "operation.id": `o${at}`, "operation.tenant": at < 30 ? "large" : `t${at}` },
        [charge([at * 100, at * 100 + 9], 200, { "peer.service": `host${at}` })],
      ),
    ),
  );
  const later = (values) => trace(checkout([100_000, 100_050], values));
  const named = AWKWARD_IDS.map((id) => later({ "operation.id": id, "operation.name": id }));
  const scoped = ["eu", "us"].map((scope) => later({ "operation.id": "twin", "operation.scope": scope }));
  await product.send(
    toRequest([...many, ...named, ...scoped, later({ "operation.id": "only", "operation.scope": "eu" })].flat()),
  );
  await product.settled();
});
afterAll(() => product.stop());

const window = `from=${T0}&to=${T0 + 60_000}`;
const fetchError = async (path) => {
  const response = await fetch(product.dashboard + path);
  return [response.status, (await response.json()).error];
};

test("a window can be given as epoch milliseconds, as dates or relative to now", async () => {
  const demand = async (query) => (await product.get(`/api/summary?${query}`)).demand;
  expect(await demand(`from=${T0 + 1000}&to=${T0 + 3000}`)).toBe(20);
  expect(await demand("from=2026-06-01T00:00:01Z&to=2026-06-01T02:00:03+02:00")).toBe(20);
  expect(await demand("from=now-15m&to=now")).toBe(0);
  expect(await demand("from=&name=")).toBe(608);
});

test("with very many tenants or layers, the largest are listed, the rest add up exactly, and each can be queried", async () => {
  const { values, other } = await product.get(`/api/breakdown?by=tenant&${window}`);
  expect([values[0], values.length, other]).toMatchObject([
    { value: "large", demand: 30, attempts: 30, useful: 30 },
    20,
    { values: 551, demand: 551, attempts: 551, useful: 551 },
  ]);
  const byLayer = await product.get(`/api/layers?${window}`);
  expect([byLayer.layers.length, byLayer.other]).toMatchObject([500, { layers: 100, attempts: 100 }]);
  expect((await product.get("/api/layers?tenant=t599")).layers).toMatchObject([
    { from: "shop", to: "host599", attempts: 1 },
  ]);
  expect((await product.get("/api/summary?tenant=nobody")).demand).toBe(0);
});

test.each(AWKWARD_IDS)("%j stays text as an id and as a filter", async (id) => {
  expect((await product.get(`/api/operations/${encodeURIComponent(id)}`)).operation).toMatchObject({ id, name: id });
  expect((await product.get(`/api/operations?name=${encodeURIComponent(id)}`)).operations).toMatchObject([
    { id, name: id },
  ]);
});

test("an id is found without its scope, unless that is ambiguous", async () => {
  expect((await product.get("/api/operations/only")).operation.scope).toBe("eu");
  expect((await product.get("/api/operations/twin?scope=us")).operation.scope).toBe("us");
  expect(await fetchError("/api/operations/twin")).toEqual([409, expect.stringContaining("scope")]);
});

test.each([
  ["/api/summary?from=yesterday", 400, "from: expected epoch milliseconds"],
  ["/api/summary?from=2&to=1", 400, "from is after to"],
  ["/api/series?step=0", 400, "step: expected a whole number"],
  ["/api/operations?outcome=fine", 400, "outcome: expected one of useful"],
  ["/api/operations?cursor=nonsense", 400, "cursor"],
  ["/api/breakdown", 400, "by: expected one of"],
  ["/api/operations/%zz", 400, "percent-encoding"],
  ["/api/operations/missing", 404, "no operation has this id"],
  ["/api/nothing", 404, "no such route"],
])("%s is a %d that says why", async (path, status, error) => {
  expect(await fetchError(path)).toEqual([status, expect.stringContaining(error)]);
});
