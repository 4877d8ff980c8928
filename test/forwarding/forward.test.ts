import { expect, test, vi } from "vitest";
import { chooseRetryDelay } from "../../collector/forwarder/delivery";
import { encodeSuccess } from "../../collector/receiver/replies";
import { readRule } from "../../lib/alerts/read-rule";
import { activeAlertRules } from "../../lib/config/alerts";
import { forgetForwardPositions } from "../../lib/store/forwarding";
import { decodeSpans } from "../support/backend";
import { openForwarding } from "../support/forwarding";
import { toProtobuf } from "../support/ledger";
import { DAY, MINUTE, orderAt, storedSpans, withFakedDate } from "../support/retained";
import { charge, checkout, T0, trace } from "../support/spans";

const log = withFakedDate();
const bySpanId = (spans) => spans.toSorted((a, b) => a.spanId.localeCompare(b.spanId));
const orders = (count, at = 0) => Array.from({ length: count }, (_, index) => orderAt(`order-${at}-${index}`, at));
const readAlert = async (app, name) =>
  (
    await readRule(
      activeAlertRules(app.config.alerts).find((rule) => rule.name === name),
      { app, now: app.now },
    )
  ).breaches;

test("spans go out as they were received, with the configured headers", async () => {
  const { backend, pass } = await openForwarding({ headers: { "X-Scope-OrgID": "shop" } });
  const spans = trace(
    checkout([0.001, 9.5], { $state: "vendor=ü", $resource: { zone: "a" }, $events: [["retry", { wait: 1.5 }]] }, [
      charge([1, 2], 503, { $scope: "http", $service: "other", $links: [{ kind: "batch" }], tags: ["a", "b"] }),
    ]),
  );
  expect(await pass(spans)).toMatchObject({ counts: { received: 2, sent: 2 }, lagMs: 0, waiting: 0, failure: null });
  expect(bySpanId(backend.spans)).toEqual(bySpanId(decodeSpans(toProtobuf(spans))));
  expect(backend.requests[0]).toMatchObject({
    url: "/v1/traces",
    headers: { "x-scope-orgid": "shop", "content-encoding": "gzip" },
  });
});

test("a secret is masked before it is forwarded", async () => {
  const { backend, pass } = await openForwarding();
  await pass(orderAt("a", 0, 200, { "http.request.header.authorization": "Bearer hunter2hunter2" }));
  expect(backend.spans).toHaveLength(2);
  expect(JSON.stringify(backend.spans)).not.toContain("hunter2");
});

test("a new destination gets no stored span and no imported span", async () => {
  const { app, backend, pass } = await openForwarding();
  await app.at(T0 - 1).take(orderAt("stored", -100));
  await app.at(T0).receiver.import(toProtobuf(orderAt("imported", 0)));
  await pass(orderAt("live", 0));
  expect(backend.spans.flatMap(({ attributes }) => attributes["operation.id"] ?? [])).toEqual(["live"]);
});

test("after its blocks have moved, a destination goes on from the time that it had reached", async () => {
  const { app, backend, pass, run } = await openForwarding();
  await pass(orderAt("old", 0));
  app.at(T0 + 10 * MINUTE);
  await pass(orderAt("recent", 10 * MINUTE));
  await app.send(orderAt("waiting", 10 * MINUTE));
  await forgetForwardPositions(app.store.records);
  await run();
  const ids = backend.spans.flatMap(({ attributes }) => attributes["operation.id"] ?? []);
  expect(ids.sort()).toEqual(["old", "recent", "recent", "waiting"]);
});

test.each([
  [503, "it answered 503 (busy)"],
  [429, "it answered 429 (busy)"],
  [401, "it answered 401 (busy)"],
  [404, "it answered 404 (busy)"],
])("after a %i the spans wait, and the lag fires an alert", async (status, cause) => {
  const { app, backend, run, state } = await openForwarding();
  backend.answer = () => [status, { "content-type": "text/plain" }, "busy"];
  await app.send(orderAt("a", 0));
  const running = run();
  await vi.waitFor(async () => expect((await state()).failure).toMatchObject({ cause }), 5000);
  app.at(T0 + 6 * MINUTE);
  expect(await state()).toMatchObject({ lagMs: 6 * MINUTE, waiting: 2, counts: { sent: 0 } });
  expect(await readAlert(app, "forward-lag")).toMatchObject([
    { subject: "store", sentence: expect.stringContaining(cause) },
  ]);
  backend.answer = () => [200];
  expect(await running).toMatchObject({ failure: null, lagMs: 0, counts: { sent: 2, rejected: 0 } });
  expect(await readAlert(app, "forward-lag")).toEqual([]);
  expect(backend.spans).toHaveLength(2);
});

test("a request is not repeated before Retry-After has passed", async () => {
  const { backend, pass } = await openForwarding();
  backend.answer = () => (backend.requests.length === 1 ? [429, { "retry-after": "2" }] : [200]);
  await pass(orderAt("a", 0));
  expect(backend.requests[1].at - backend.requests[0].at).toBeGreaterThanOrEqual(1990);
});

test("the wait before a retry doubles up to 30 seconds, with jitter", () => {
  const range = (failures, retryAfterMs) =>
    [0, 1].map((random) => chooseRetryDelay(failures, { retryAfterMs }, random));
  expect([range(1), range(2), range(2000), range(1, 60_000)]).toEqual([
    [500, 1000],
    [1000, 2000],
    [15_000, 30_000],
    [60_000, 60_500],
  ]);
});

test.each([
  [
    [400, { "content-type": "application/json" }, '{"message":"bad key key-12345678"}'],
    2,
    "it answered 400 (bad key [masked])",
  ],
  [[500], 2, "it answered 500"],
  [
    [200, {}, encodeSuccess({ rejected: 1, errorMessage: "too old" }, "traces", "protobuf")],
    1,
    "it rejected them (too old)",
  ],
])("a final refusal is not repeated, and is reported: %#", async (answer, rejected, cause) => {
  const { app, backend, pass } = await openForwarding({ headers: { authorization: "Bearer key-12345678" } });
  backend.answer = () => answer;
  expect(await pass(orderAt("a", 0))).toMatchObject({
    counts: { received: 2, sent: 2 - rejected, rejected },
    losses: [{ cause }],
  });
  expect(backend.requests).toHaveLength(1);
  expect(await readAlert(app, "forward-loss")).toHaveLength(1);
  expect(await readAlert(app.at(app.now + 17 * MINUTE), "forward-loss")).toEqual([]);
});

test("requests stay under 1 MB, and are split further if the destination finds them too large", async () => {
  const { backend, pass } = await openForwarding();
  backend.answer = ({ length }) => [length > 300_000 ? 413 : 200];
  const large = Array.from({ length: 40 }, (_, at) =>
    orderAt(`order-${at}`, 0, 200, { text: `${at} `.repeat(20_000) }),
  );
  expect(await pass(...large)).toMatchObject({ counts: { sent: 80, rejected: 0 } });
  expect(Math.max(...backend.requests.map(({ body }) => body.length))).toBeLessThan(1e6);
  expect(new Set(backend.spans.map(({ spanId }) => spanId)).size).toBe(80);
});

test("retention waits for a destination that is behind", async () => {
  const { app, backend, run } = await openForwarding({}, { retention: { spans: "1d" } });
  await run();
  await app.take(...orders(10));
  await app.retain();
  await app.at(T0 + 3 * DAY).retain();
  expect(await storedSpans(app)).toBe(20);
  expect(await run()).toMatchObject({ counts: { sent: 20, removed: 0 } });
  await app.retain();
  expect([await storedSpans(app), backend.spans.length]).toEqual([0, 20]);
});

test("past the store's size, retention removes spans that wait, and says so", async () => {
  const { app, backend, pass, run, state } = await openForwarding({}, { retention: { size: "1kB" } });
  await run();
  await app.take(...orders(10));
  await app.at(T0 + 20 * MINUTE).retain();
  expect(await storedSpans(app)).toBe(0);
  expect(await state()).toMatchObject({ counts: { removed: 20 }, waiting: 0 });
  expect(await readAlert(app, "forward-loss")).toHaveLength(1);
  expect(await pass(orderAt("later", 20 * MINUTE))).toMatchObject({ counts: { removed: 20, sent: 2 } });
  expect(backend.spans).toHaveLength(2);
  expect(log.join("\n")).toContain("20 spans did not reach the destination store: the store was past its size");
});
