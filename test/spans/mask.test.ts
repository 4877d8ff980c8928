import { expect, test } from "vitest";
import { taken } from "../support/intake";
import { protobufOf } from "../support/ledger";
import { client, requestOf, trace } from "../support/spans";

const stored = (values, options) => taken(requestOf(trace(client("call", [0, 1], values))), options);
const shown = (values, options) =>
  JSON.parse(JSON.stringify(stored(values, options).spans[0].attributes).replace(/masked-[0-9a-f]{16}/g, "#"));

test.each([
  ["http.request.header.authorization", ["Bearer s3cret"], ["#"]],
  ["http.request.header.Proxy_Authorization", "Basic s3cret", "#"],
  ["http.request.header.cookie", ["a=1", "b=2"], ["#", "#"]],
  ["http.response.header.set-cookie", ["sid=s3cret"], ["#"]],
  ["http.request.header.x-api-key", ["s3cret"], ["#"]],
  ["http.request.header.x_amz_security_token", ["s3cret"], ["#"]],
  ["rpc.grpc.request.metadata.authorization", ["s3cret"], ["#"]],
  ["db.password", "s3cret", "#"],
  ["url.full", "https://ann:s3@cret@shop.example/a?b=1", "https://#@shop.example/a?b=1"],
  ["url.full", "https://shop.example/a?id=7&access_token=s3cret&x=1", "https://shop.example/a?id=7&access_token=#&x=1"],
  [
    "http.url",
    "https://b.example/k?X-Amz-Credential=s3cret&X-Amz-Signature=s3cret",
    "https://b.example/k?X-Amz-Credential=#&X-Amz-Signature=#",
  ],
  ["http.target", "/callback?code=s3cret&state=1", "/callback?code=#&state=1"],
  ["url.query", "key=s3cret&page=2", "key=#&page=2"],
  ["http.request.header.referer", ["https://shop.example/?apiKey=s3cret"], ["https://shop.example/?apiKey=#"]],
  ["db.connection_string", "Server=db;User Id=sa;Password=s3cret;", "Server=db;User Id=sa;Password=#;"],
  ["messaging.url", "amqp://guest:s3cret@broker:5672", "amqp://#@broker:5672"],
])("%s: %j is masked", (key, value, expected) => {
  expect(shown({ [key]: value })).toEqual({ [key]: expected });
});

test.each([
  ["operation.id", "https://ann:x@shop.example/?token=1"],
  ["http.request.header.idempotency-key", ["key-1"]],
  ["http.request.header.x-request-id", ["abc"]],
  ["http.request.header.content-type", ["text/plain"]],
  ["url.full", "https://shop.example/users/ann@example.com?idempotency_token=7&order=9"],
  ["db.query.text", "SELECT * FROM orders WHERE code=$1 AND token = $2"],
])("%s: %j is kept", (key, value) => {
  expect(shown({ [key]: value })).toEqual({ [key]: value });
});

test("a header that is mapped to an id is kept, whatever its name", () => {
  const key = "http.request.header.x-checkout-token";
  expect(shown({ [key]: ["A-1"] }, { mapping: { "operation.id": [key] } })).toEqual({ [key]: ["A-1"] });
});

test.each([
  ["SET session:1 s3cret EX 60", "SET session:1 #"],
  ['evalsha 5ab432 9 bull:q:wait {"email":"s3cret"}', "evalsha 5ab432 #"],
  ["AUTH s3cret", "AUTH #"],
  ["GET a\nSET b s3cret", "GET a\n#"],
  ["GET session:1", "GET session:1"],
])("the Redis statement %j is stored as %j", (statement, expected) => {
  expect(shown({ "db.statement": statement, "db.system": "redis" })["db.statement"]).toBe(expected);
});

test("names, status messages, events, links and resources are masked too", () => {
  const url = "https://shop.example/?token=s3cret";
  const places = [
    { $error: `GET ${url}` },
    { $events: [["exception", { "exception.message": url }]] },
    { $links: [{ url }] },
    { $resource: { args: [url] } },
  ];
  for (const values of places) expect(stored(values).bytes.includes("s3cret")).toBe(false);
  expect(taken(requestOf(trace(client(`GET ${url}`, [0, 1])))).spans[0].name).toMatch(
    /^GET https:\/\/shop.example\/\?token=masked-/,
  );
});

test("equal credentials match, others do not, and neither do those under another key", () => {
  const mask = (secret, key) => stored({ "url.full": `/?token=${secret}` }, { key }).spans[0].attributes["url.full"];
  expect(mask("a", "one")).toBe(mask("a", "one"));
  expect(mask("a", "one")).not.toBe(mask("b", "one"));
  expect(mask("a", "one")).not.toBe(mask("a", "two"));
});

test("a Redis statement is masked even if the very same one was clean in another span", () => {
  const statement = { "db.query.text": "SET cart:1 s3cret" };
  const { spans } = taken(
    protobufOf(
      ["redis", "other", "redis"].flatMap((system) =>
        trace(client("call", [0, 1], { ...statement, "db.system.name": system })),
      ),
    ),
  );
  expect(spans.map(({ attributes }) => attributes["db.query.text"].includes("s3cret"))).toEqual([false, true, false]);
});
