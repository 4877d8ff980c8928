import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { evaluateAlerts } from "../../lib/alerts/evaluate";
import { OUTBOX } from "../../lib/alerts/state";
import { configSchema } from "../../lib/config/schema";
import { envelope } from "../support/envelope";
import { toProtobuf } from "../support/ledger";
import { checkout, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";
import { order, traffic } from "../support/traffic";

beforeEach(() => vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => vi.useRealTimers());

const MINUTE = 60_000;
const TICK = 20_000;
const calm = () => [200];
const storm = () => [500, 500, 500];
const dead = () => [500];
const nothing = undefined;

class Watch extends TestApp {
  now = T0;
  since = T0;

  constructor(alerts = {}) {
    super(
      { alerts: { digest: false, channels: [{ type: "webhook", url: "http://127.0.0.1:1" }], ...alerts } },
      { tuning: QUICK },
    );
    vi.setSystemTime(T0);
  }

  /** Lets time pass, with two orders a second that go as `plan` says. */
  async pass(ms, plan, take = (spans) => this.send(spans)) {
    for (const end = this.now + ms; this.now < end; ) {
      const from = this.now - T0;
      this.now += TICK;
      vi.setSystemTime(this.now);
      if (plan)
        await take(traffic((at) => order(at, plan(at)), { from, to: from + TICK, seed: from, rateAt: () => 2 }));
      await this.settle();
      await evaluateAlerts(this, this.now, this.since);
    }
  }

  async notifications() {
    return (await OUTBOX.list(this.store.records)).reverse().map(({ notice }) => notice);
  }

  async events() {
    return (await this.notifications()).map(({ event }) => event);
  }

  async firing() {
    return (await this.ask("alerts")).alerts.filter(({ firedAt }) => firedAt).map(({ rule }) => rule);
  }
}

const only = (rule) => ({ defaults: false, rules: [{ name: "own", ...rule }] });
const RETRIES = { measure: "retryRate", above: "5%", for: "2m", recoverAfter: "1m" };

test("an uncertain operation fires an alert only once it needs a decision", async () => {
  const watch = await Watch.open(only({ measure: "uncertain", above: 0, over: "20s" }));
  await watch.pass(MINUTE, calm);
  await watch.pass(TICK, () => ["TimeoutError"]);
  expect(await watch.firing()).toEqual([]);
  await watch.pass(TICK, calm);
  expect(await watch.firing()).toEqual(["own"]);
});

test("on sampled spans, a count is held to its limit by its estimate, and a collapse is still seen", async () => {
  const watch = await Watch.open({ rules: [{ name: "own", measure: "failed", above: 150 }] });
  const sendTenth = (spans) =>
    watch.send(spans.map((each) => ({ ...each, span: { ...each.span, traceState: "ot=th:e666" } })));
  await watch.pass(2 * MINUTE, calm, sendTenth);
  await watch.pass(TICK, dead, sendTenth);
  const { alerts } = await watch.ask("alerts");
  expect(Object.fromEntries(alerts.map(({ rule, sentence }) => [rule, sentence]))).toEqual({
    own: expect.stringMatching(
      /is \d\d0 over 1.min \(± \d+, estimated from \d+ operations that arrived\), which is above 150/,
    ),
    "useful-collapse": expect.stringContaining("(estimated from sampled spans)"),
  });
});

test("a rule fires after its hold time, and recovers after its own", async () => {
  const watch = await Watch.open(only(RETRIES));
  await watch.pass(MINUTE, calm);
  await watch.pass(TICK, storm);
  await watch.pass(3 * MINUTE, calm);
  await watch.pass(2 * MINUTE, storm);
  expect(await watch.events()).toEqual([]);
  await watch.pass(TICK, storm);
  const [{ alerts, incident }] = await watch.notifications();
  expect(alerts).toEqual([
    {
      rule: "own",
      severity: "warning",
      sentence: expect.stringMatching(/^The retry rate is 66.7% over 1.min, which is above 5%/),
    },
  ]);
  expect(incident).toMatchObject({
    title: expect.stringMatching(/^payments is failing/),
    path: `/?from=${watch.now - 666_000}&to=${watch.now}`,
  });
  await watch.pass(2 * MINUTE, calm);
  expect(await watch.events()).toEqual(["firing"]);
  await watch.pass(TICK, calm);
  expect(await watch.events()).toEqual(["firing", "resolved"]);
  expect((await watch.ask("alerts")).history[0].log.map(({ what }) => what)).toEqual([
    "fired",
    "notified",
    "recovered",
  ]);
});

test("one storm pages once, through a restart, however many default rules it breaks", async () => {
  const watch = await Watch.open();
  const slowStorm = () => Array(3).fill({ how: 500, wait: 3000 });
  await watch.pass(MINUTE, calm);
  await watch.pass(3 * MINUTE, slowStorm);
  await watch.restart();
  watch.since = watch.now;
  await watch.pass(4 * MINUTE, slowStorm);
  expect((await watch.firing()).sort()).toEqual(["exhausted", "retry-delay", "retry-rate", "useful-collapse"]);
  expect(await watch.events()).toEqual(["firing"]);
});

test("an incident that becomes critical pages again, and an unrelated one pages for itself", async () => {
  const watch = await Watch.open({
    rules: ["dead-letter-rate", "useful-collapse"].map((name) => ({ name, enabled: false })),
  });
  const committed = { serve: { "attempt.effect": "committed" } };
  await watch.pass(MINUTE, storm);
  await watch.pass(TICK, () => [
    { how: "TimeoutError", served: 30, ...committed },
    { how: 200, ...committed },
  ]);
  await watch.import(
    Array.from({ length: 101 }, (_, id) => envelope("boom", { id, at: watch.now - T0 })),
    "emails.dlq",
    "posted",
  );
  await watch.pass(TICK, calm);
  const notifications = await watch.notifications();
  expect(
    notifications.map(({ event, incident }) => [
      event,
      incident.severity,
      incident.id === notifications[0].incident.id,
    ]),
  ).toEqual([
    ["firing", "warning", true],
    ["escalated", "critical", true],
    ["firing", "warning", false],
  ]);
});

test("silence is not recovery, and is an alert of its own", async () => {
  const watch = await Watch.open({
    rules: [
      { name: "retry-rate", for: "0s" },
      { name: "exhausted", enabled: false },
      { name: "useful-collapse", enabled: false },
    ],
  });
  await watch.pass(MINUTE, storm);
  await watch.pass(6 * MINUTE, nothing);
  expect((await watch.ask("alerts")).alerts).toMatchObject([
    { rule: "retry-rate", unknown: "no spans are arriving" },
    { rule: "telemetry-silent" },
  ]);
  await watch.restart();
  watch.since = watch.now;
  await watch.pass(4 * MINUTE, nothing);
  expect(await watch.events()).toEqual(["firing", "firing"]);
  await watch.pass(3 * MINUTE, calm);
  expect(await watch.events()).toEqual(["firing", "firing", "resolved", "resolved"]);
});

test.each([
  [
    "spans are being turned away",
    async (watch) => {
      await watch.store.journal.countRefusals([
        { second: watch.now / 1000, kind: "overloaded", service: "", count: 1 },
      ]);
      await watch.pass(TICK, calm);
    },
  ],
  ["its layer sends no spans", (watch) => watch.pass(TICK, () => [{ how: 200, call: { "peer.service": "search" } }])],
])("nothing recovers while %s", async (unknown, tick) => {
  const watch = await Watch.open(only({ ...RETRIES, for: "0s" }));
  await watch.pass(MINUTE, storm);
  for (let ticks = 0; ticks < 12; ticks++) await tick(watch);
  expect((await watch.ask("alerts")).alerts).toMatchObject([{ unknown }]);
  expect(await watch.events()).toEqual(["firing"]);
});

test("imported spans and dead letters raise nothing, however recent", async () => {
  const watch = await Watch.open({
    rules: [
      { name: "anything", finding: "any" },
      { name: "idle", measure: "demand", below: 1 },
    ],
  });
  await watch.import(Array.from({ length: 200 }, (_, id) => envelope("boom", { id, at: -(id % 2) * 7_200_000 })));
  await watch.pass(7 * MINUTE, storm, (spans) => watch.receiver.import(toProtobuf(spans)));
  await watch.pass(2 * MINUTE, calm);
  expect(await watch.events()).toEqual([]);
});

test("dead letters that are live break the three rules about them, as one incident", async () => {
  const watch = await Watch.open();
  await watch.pass(MINUTE, calm);
  await watch.import(
    Array.from({ length: 101 }, (_, id) => envelope("boom", { id, at: watch.now - T0 - (id ? 0 : 3_700_000) })),
    "emails.dlq",
    "posted",
  );
  await watch.pass(TICK, calm);
  expect((await watch.firing()).sort()).toEqual(["dead-letter-age", "dead-letter-depth", "dead-letter-rate"]);
  expect(await watch.notifications()).toMatchObject([
    { incident: { severity: "critical", path: "/dead-letters?queue=emails.dlq" } },
  ]);
});

test("a dead checkout pages within a minute and once, however long it lasts and however healthy browsing is", async () => {
  const watch = await Watch.open();
  const withBrowsing = (spans) => {
    const from = watch.now - T0 - TICK;
    const browse = ({ t, id }) => trace(checkout([t, t + 9], { "operation.id": `b${id}`, "operation.name": "browse" }));
    return watch.send([...spans, ...traffic(browse, { from, to: from + TICK, seed: from, rateAt: () => 4 })]);
  };
  await watch.pass(MINUTE, calm, withBrowsing);
  await watch.pass(TICK, dead, withBrowsing);
  expect(await watch.notifications()).toMatchObject([
    {
      incident: { severity: "critical", title: expect.stringMatching(/^payments is failing/) },
      alerts: [{ rule: "useful-collapse", sentence: expect.stringMatching(/^0% of .+ are useful, down from 100%/) }],
    },
  ]);
  // After 15 minutes, the diagnosis no longer sees the healthy time.
  await watch.pass(18 * MINUTE, dead, withBrowsing);
  await watch.pass(3 * MINUTE, calm, () => withBrowsing([]));
  expect((await watch.ask("alerts")).alerts).toMatchObject([{ unknown: "none of its operations has been useful" }]);
  await watch.pass(3 * MINUTE, calm, withBrowsing);
  expect(await watch.events()).toEqual(["firing", "resolved"]);
});

test("a fall in useful results that is no collapse raises no alert", async () => {
  const watch = await Watch.open();
  await watch.pass(MINUTE, calm);
  await watch.pass(2 * MINUTE, ({ random }) => [random.chance(0.25) ? 500 : 200]);
  expect([(await watch.ask("findings")).incidents.length, await watch.events()]).toEqual([1, []]);
});

test("a later fault does not rename an incident, and pages for itself", async () => {
  const watch = await Watch.open();
  await watch.pass(MINUTE, calm);
  await watch.pass(MINUTE, storm);
  await watch.pass(4 * MINUTE, calm);
  expect(await watch.firing()).toEqual(["exhausted"]);
  await watch.pass(MINUTE, () => [
    200,
    { how: 500, call: { "peer.service": "search" }, serve: { $service: "search" } },
  ]);
  expect((await watch.ask("alerts")).open.map(({ title }) => title.split(":")[0])).toEqual([
    "payments is failing",
    "search is failing",
  ]);
  expect(await watch.events()).toEqual(["firing", "firing"]);
});

test("an open breaker is an alert", async () => {
  const watch = await Watch.open();
  await watch.pass(MINUTE, calm);
  await watch.pass(MINUTE, () => [{ how: "EOPENBREAKER", call: { "breaker.state": "open" } }]);
  expect([await watch.firing(), await watch.events()]).toEqual([["useful-collapse", "breaker-open"], ["firing"]]);
});

test("a silenced alert is recorded, and is sent if it outlasts the silence", async () => {
  const watch = await Watch.open(only({ ...RETRIES, for: "0s" }));
  await watch.ask("silence", { rule: "own", for: "2m", actor: "on call" });
  await watch.pass(2 * MINUTE - TICK, storm);
  expect([await watch.firing(), await watch.events()]).toEqual([["own"], []]);
  await watch.pass(TICK, storm);
  expect(await watch.events()).toEqual(["firing"]);
  await expect(watch.ask("silence", { rule: "other", for: "1h", actor: "on call" })).rejects.toThrow(
    "expected one of own",
  );
});

test("the digest gives the day's three commonest causes, once", async () => {
  const watch = await Watch.open({ defaults: false, digest: "00:01" });
  const causes = [
    "timed out",
    "timed out",
    "timed out",
    "timed out",
    "refused",
    "refused",
    "refused",
    "bad JSON",
    "bad JSON",
    "no such user",
  ];
  await watch.import(causes.map((cause, id) => envelope(cause, { id, at: -MINUTE })));
  await watch.pass(2 * TICK, nothing);
  expect(await watch.events()).toEqual([]);
  await watch.pass(5 * MINUTE, nothing);
  expect((await watch.notifications()).map(({ alerts }) => alerts.map(({ sentence }) => sentence))).toEqual([
    ["4 messages: timed out", "3 messages: refused", "2 messages: bad JSON"],
  ]);
});

test("with no channel, nothing is queued", async () => {
  const watch = await Watch.open({ channels: [] });
  await watch.pass(MINUTE, storm);
  expect([await watch.firing(), await watch.notifications()]).toEqual([["useful-collapse", "exhausted"], []]);
});

test.each([
  [{ name: "new" }, "give either a measure or a finding"],
  [{ name: "new", measure: "demand" }, "a measure takes above or below"],
  [{ name: "useful-collapse", below: "5%" }, "usefulDrop takes above"],
  [{ name: "retry-rate", for: 5 }, "expected a duration with its unit"],
])("%j is a mistake", (rule, message) => {
  expect(configSchema.safeParse({ alerts: { rules: [rule] } }).error.message).toContain(message);
});

test("a rule filters by a layer's address, and its notice names the callee", async () => {
  const watch = await Watch.open(only({ ...RETRIES, for: "0s", where: { layer: "shop>10.0.0.7:8080" } }));
  const callByAddress = (spans) => {
    for (const attribute of spans.flatMap(({ span }) => span.attributes))
      if (attribute.key === "peer.service") attribute.value = { stringValue: "10.0.0.7:8080" };
    return watch.send(spans);
  };
  await watch.pass(2 * TICK, storm, callByAddress);
  const [{ alerts }] = await watch.notifications();
  expect(alerts[0].sentence).toMatch(/^The retry rate for layer shop → payments is/);
});
