import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { messages } from "../../lib/spans/protobuf";
import { runIntake } from "../support/intake";
import { toProtobuf } from "../support/ledger";
import { HARMLESS_TEXTS, outline, SECRET_TEXTS, withoutMarks } from "../support/secrets";
import { attributes, client, toRequest, trace } from "../support/spans";

const storeSpan = (values, options) => runIntake(toRequest(trace(client("call", [0, 1], values))), options);
const storedAttributes = (values, options) =>
  JSON.parse(JSON.stringify(storeSpan(values, options).spans[0].attributes).replace(/masked-[0-9a-f]{16}/g, "#"));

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
  expect(storedAttributes({ [key]: value })).toEqual({ [key]: expected });
});

test.each([
  ["operation.id", "https://ann:x@shop.example/?token=1"],
  ["http.request.header.idempotency-key", ["key-1"]],
  ["http.request.header.x-request-id", ["abc"]],
  ["http.request.header.content-type", ["text/plain"]],
  ["url.full", "https://shop.example/users/7?idempotency_token=7&order=9"],
  ["db.query.text", "SELECT * FROM orders WHERE code=$1 AND token = $2"],
])("%s: %j is kept", (key, value) => {
  expect(storedAttributes({ [key]: value })).toEqual({ [key]: value });
});

test("a header that is mapped to an id is kept, whatever its name", () => {
  const key = "http.request.header.x-checkout-token";
  expect(storedAttributes({ [key]: ["A-1"] }, { mapping: { "operation.id": [key] } })).toEqual({ [key]: ["A-1"] });
});

test.each([
  ["SET session:1 s3cret EX 60", "SET session:1 #"],
  ['evalsha 5ab432 9 bull:q:wait {"email":"s3cret"}', "evalsha 5ab432 #"],
  ["AUTH s3cret", "AUTH #"],
  ["GET a\nSET b s3cret", "GET a\n#"],
  ["GET session:1", "GET session:1"],
])("the Redis statement %j is stored as %j", (statement, expected) => {
  expect(storedAttributes({ "db.statement": statement, "db.system": "redis" })["db.statement"]).toBe(expected);
});

test("names, status messages, events, links and resources are masked too", () => {
  const url = "https://shop.example/?token=s3cret";
  const places = [
    { $error: `GET ${url}` },
    { $events: [["exception", { "exception.message": url }]] },
    { $links: [{ url }] },
    { $resource: { args: [url] } },
  ];
  for (const values of places) expect(storeSpan(values).bytes.includes("s3cret")).toBe(false);
  expect(runIntake(toRequest(trace(client(`GET ${url}`, [0, 1])))).spans[0].name).toMatch(
    /^GET https:\/\/shop.example\/\?token=masked-/,
  );
});

test("equal credentials match, others do not, and neither do those under another key", () => {
  const mask = (secret, key) => storeSpan({ "url.full": `/?token=${secret}` }, { key }).spans[0].attributes["url.full"];
  expect(mask("a", "one")).toBe(mask("a", "one"));
  expect(mask("a", "one")).not.toBe(mask("b", "one"));
  expect(mask("a", "one")).not.toBe(mask("a", "two"));
});

test("a Redis statement is masked even if the very same one was clean in another span", () => {
  const statement = { "db.query.text": "PUBLISH carts s3cret" };
  const { spans } = runIntake(
    toProtobuf(
      ["redis", "other", "redis"].flatMap((system) =>
        trace(client("call", [0, 1], { ...statement, "db.system.name": system })),
      ),
    ),
  );
  expect(spans.map(({ attributes }) => attributes["db.query.text"].includes("s3cret"))).toEqual([false, true, false]);
});

test.each([
  ...[
    "dbPassword",
    "clientSecret",
    "stripeApiKey",
    "PGPASSWORD",
    "token",
    "tokens",
    "private_key",
    "aws.secret_access_key",
  ],
  ...["process.environment_variable.MAPS_KEY", "SECRET_KEY_BASE", "user.passwordHash", "db-pwd", "smtp.pass", "jwt"],
  ...[
    "oauth2.refreshToken",
    "ssh.passphrase",
    "app.credentials.db",
    "payment.cardNumber",
    "db.query.parameter.password",
  ],
])("the attribute %s is masked whole", (key) => {
  expect(storedAttributes({ [key]: "fake" })).toEqual({ [key]: "#" });
});

test.each([
  ["user.password", 1234, "#"],
  ["user.pin", 12.5, "#"],
  ["login.token", 1234, "#"],
  ["payment.source", 4111111111111111, "#"],
  [
    "process.command_args",
    ["app", "--password", "fake pw", "--port", "80"],
    ["app", "--password", "#", "--port", "80"],
  ],
  ["process.command_args", ["app", "--token=fake token", "--pin", 1234], ["app", "--token=#", "--pin", "#"]],
  ["process.command_args", ["/usr/bin/mysql", "-pfake", "shop"], ["/usr/bin/mysql", "-p#", "shop"]],
  ["process.command_args", ["redis-cli", "-p", "6379", "-a", "fake"], ["redis-cli", "-p", "6379", "-a", "#"]],
  ["user.email", "ann@example.com", "#"],
])("%s: %j is stored as %j", (key, value, expected) => {
  expect(storedAttributes({ [key]: value })).toEqual({ [key]: expected });
});

test("what engineers need is kept", () => {
  const needed = {
    "gen_ai.usage.input_tokens": 120,
    "gen_ai.request.max_tokens": 4096,
    "gen_ai.token.type": "input",
    "gen_ai.server.time_to_first_token": "fast",
    "usage.token": 512,
    "messaging.kafka.message.key": "order-7",
    "messaging.rabbitmq.destination.routing_key": "order.paid",
    "messaging.header.x-routing-key": "order.paid",
    "messaging.message.id": "7@mail.example.com",
    "http.response.header.x-ratelimit-remaining-tokens": ["90"],
    "db.operation": "AUTH",
    "aws.s3.key": "a/b.txt",
    "aws.secretsmanager.secret.arn": "db",
    "session.id": "s-1",
    "code.signature": "run()",
    "password.policy": "strict",
    "user.has_password": true,
    "order.id": 4111111111111111,
    customerId: "4111111111111111",
    "event.sequence_number": 4111111111111112,
    "process.command_args": ["psql", "-p", "5432", "--password", "--host", "db"],
  };
  expect(storedAttributes(needed)).toEqual(needed);
});

test("the quick check for clues misses no secret, and harmless text is unchanged", () => {
  const texts = [...Object.values(SECRET_TEXTS).flat(), ...HARMLESS_TEXTS];
  const { spans } = runIntake(
    toProtobuf(texts.flatMap((text) => trace(client("call", [0, 1], { note: withoutMarks(text) })))),
  );
  expect(spans.map(({ attributes }) => outline(attributes.note))).toEqual(texts.map(outline));
});

const TEXT = "token=fake-secret";
const withValue = (key, value) => (_, span) => span.attributes.push({ key, value });
const inMap = (values) => ({ kvlistValue: { values: attributes(values) } });

test.each([
  ["an attribute's key", withValue(TEXT, { boolValue: true })],
  ["bytes", withValue("body", { bytesValue: Buffer.from(`\xff ${TEXT}`, "latin1") })],
  ["compressed bytes", withValue("body", { bytesValue: gzipSync("fake-secret", { level: 0 }) })],
  ["a map in an array", withValue("users", { arrayValue: { values: [inMap({ password: "fake-secret" })] } })],
  ["a map of credentials", withValue("credentials", inMap({ db: "fake-secret" }))],
  ["trace state", (_, span) => Object.assign(span, { traceState: `ot=th:8,${TEXT}` })],
  [
    "a link's trace state",
    (_, span) => span.links.push({ traceId: span.traceId, spanId: span.spanId, traceState: TEXT }),
  ],
  ["an event's name", (_, span) => span.events.push({ name: TEXT })],
  ["a scope's name", ({ scopeSpans: [{ scope }] }) => Object.assign(scope, { name: TEXT })],
  [
    "a scope's attribute",
    ({ scopeSpans: [{ scope }] }) => scope.attributes.push(...attributes({ token: "fake-secret" })),
  ],
  ["a schema's URL", (resource) => Object.assign(resource, { schemaUrl: `https://schemas.example/?${TEXT}` })],
  [
    "a field that OTLP does not have yet",
    (_, span) => Object.assign(span, { $unknowns: [Buffer.from([0xa2, 0x06, TEXT.length, ...Buffer.from(TEXT)])] }),
  ],
])("a secret in %s is not stored", (_, put) => {
  const request = messages.request.decode(toProtobuf(trace(client("call", [0, 1]))));
  const [resource] = request.resourceSpans;
  put(resource, resource.scopeSpans[0].spans[0]);
  const { sent, bytes, spans } = runIntake(Buffer.from(messages.request.encode(request)));
  expect([sent.includes("fake-secret"), bytes.includes("fake-secret"), spans.length]).toEqual([true, false, 1]);
});

test.each([
  ["set cart fake", "set cart #"],
  ["publish carts fake", "publish carts #"],
  ["auth fake", "auth #"],
  ["GET cart:1", "GET cart:1"],
  ["SET GET INCRBY EXPIRE", "SET GET INCRBY EXPIRE"],
  ["cache lookup for user", "cache lookup for user"],
])("a Redis span named %j is stored as %j", (name, expected) => {
  const [span] = runIntake(toRequest(trace(client(name, [0, 1], { "db.system": "redis" })))).spans;
  expect(span.name.replace(/masked-\w+/, "#")).toBe(expected);
});

// These are what the instrumentation of ioredis and of redis-py wrote.
test.each(["set k [1 other arguments]", "SET ? ?\nGET ?\nINCRBY ? ?"])("%j has no values to mask", (statement) => {
  expect(storedAttributes({ "db.statement": statement, "db.system": "redis" })["db.statement"]).toBe(statement);
});

test.each([
  ["UPDATE users SET password = $1 WHERE id = $2", ["#", "#"]],
  ["insert into users values($1,$2)", ["#", "#"]],
  ["SELECT password FROM users WHERE name = $1 AND id = $2", ["fake", "u-1"]],
])("the values that are bound to %j are stored as %j", (statement, expected) => {
  const values = { "db.query.text": statement, "db.postgresql.values": ["fake", "u-1"] };
  expect(storedAttributes(values)["db.postgresql.values"]).toEqual(expected);
});

test("a name matches its copy from Zipkin, which is in lower case", () => {
  const storedName = (name) => runIntake(toRequest(trace(client(name, [0, 1])))).spans[0].name.toLowerCase();
  expect(storedName("GET /a?token=FakeToken")).toBe(storedName("get /a?token=faketoken"));
});

test("the sampler's entry in trace state is kept when a secret beside it is masked", () => {
  const { bytes } = storeSpan({ $state: "a=1;password=fake,ot=th:8;rv:1" });
  expect(String(bytes)).toMatch(/a=1;password=masked-\w{16},ot=th:8;rv:1/);
});
