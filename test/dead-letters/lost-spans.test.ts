// A process that is killed loses its last spans, and so does an exporter while Goodput is down. The spans that are left
// can look like those of a message that wrote nothing.
import { expect, test } from "vitest";
import { ProcessLog, recordDowntime } from "../../collector/receiver/process-log";
import { messages } from "../../lib/spans/protobuf";
import { DOWNTIMES, PROCESSES } from "../../lib/store/processes";
import { COMPLETE, failing, ghostOrder, ID, importAndJudge, refused } from "../support/ghost-order";
import { attributes, charge, consumer, publish, query, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";

/** The message is sent at 5 ms, and its one delivery ends at 300 ms. */
const rejected = (second = 0) => [
  {
    payload: "{}",
    payload_encoding: "string",
    properties: {
      message_id: "m1",
      headers: { "x-death": [{ queue: "orders", reason: "rejected", count: 1, time: T0 / 1000 + second }] },
    },
  },
];
const TO_RETRY = { "messaging.destination.name": "orders-retry" };
const ran = (from, to, service = "worker") =>
  PROCESSES.put({ id: `${service} ${from}`, service, from: T0 + from * 1000, to: T0 + to * 1000 });
const wasDown = (from, to) => DOWNTIMES.put({ id: "1", from: T0 + from * 1000, to: T0 + to * 1000 });

test.each([
  ["one process ran throughout", [ran(-600, 30)], "safe"],
  ["the only process has been idle since", [ran(-600, 0.3)], "safe"],
  ["the worker was replaced before the message was sent", [ran(-600, -20), ran(-10, 30)], "safe"],
  ["the worker was replaced after the message died", [ran(-600, 5), ran(20, 30)], "safe"],
  ["another service was replaced", [ran(-600, 30), ran(-600, -3, "mail"), ran(9, 30, "mail")], "safe"],
  ["a second replica stopped long before", [ran(-600, 30), ran(-500, -90)], "safe"],
  ["Goodput was down before the message was sent", [wasDown(-30, -1)], "safe"],
  ["the worker was replaced while the message waited", [ran(-600, -3), ran(0.1, 30)], "unknown"],
  ["the worker had been idle for an hour before it was replaced", [ran(-7200, -3600), ran(0.1, 30)], "unknown"],
  ["the worker stopped in the second in which the message died", [ran(-600, 0.3), ran(20, 30)], "unknown"],
  ["a second replica stopped while the message waited", [ran(-600, 30), ran(-500, -3)], "unknown"],
  ["Goodput stopped before the next export", [wasDown(3, 30)], "unknown"],
])("if %s, the verdict is as the missing spans allow", async (_, records, verdict) => {
  const app = await (await TestApp.open(COMPLETE)).take(ghostOrder([refused()]));
  await app.store.records.commit(records);
  await app.import(rejected());
  expect((await app.ask("show", { id: 1 })).deadLetter.verdict).toBe(verdict);
});

test("a delivery that queues the message again is not the last one", async () => {
  const retried = (next) =>
    failing([charge([101, 105], 503), publish([110, 115], { ...ID, ...TO_RETRY, $service: "worker" }, next)]);
  expect(await importAndJudge(ghostOrder([retried([refused(400)])]), rejected())).toMatchObject({ verdict: "safe" });
  expect(await importAndJudge(ghostOrder([retried([])]), rejected())).toMatchObject({
    verdict: "unknown",
    evidence: expect.stringContaining("no span shows that try"),
  });
});

test("a worker that was killed before the first known delivery counts, if the sender's span was lost too", async () => {
  const retried = failing([charge([101, 105], 503), publish([110, 115], { ...ID, ...TO_RETRY }, [refused(400)])]);
  const judge = async (records) => {
    const app = await (await TestApp.open(COMPLETE)).take(trace(retried));
    await app.store.records.commit(records);
    await app.import(rejected());
    return (await app.ask("show", { id: 1 })).deadLetter.verdict;
  };
  expect(await judge([ran(-600, 30)])).toBe("safe");
  expect(await judge([ran(-600, -20), ran(0.1, 30)])).toBe("unknown");
});

test("the write of an earlier run counts, although the run's span has lost its attributes", async () => {
  const run = consumer("process orders", [20, 90], { $service: "worker" }, [
    query([25, 30]),
    publish([35, 40], ID, [refused()]),
  ]);
  expect((await importAndJudge(trace(run), rejected())).verdict).toBe("effect_uncertain");
});

test("a process keeps the whole time of its spans, across requests and restarts of Goodput", async () => {
  const { store } = await TestApp.open();
  const sent = (values, from, to) => ({
    resource: Buffer.from(
      messages.resourceSpans.encode({ resource: { attributes: attributes({ "service.name": "worker", ...values }) } }),
    ),
    from: (T0 + from) * 1000,
    to: (T0 + to) * 1000,
  });
  const [first, second] = [new ProcessLog(store), new ProcessLog(store)];
  await first.note([sent({ "host.name": "a" }, 10, 20), sent({ "host.name": "b" }, 15, 16), sent({}, 0, 99)]);
  await second.note([sent({ "host.name": "a" }, 30, 40)]);
  await second.note([sent({ "host.name": "a" }, 50, 60)]);
  await second.flush();
  expect((await PROCESSES.list(store.records)).map(({ from, to }) => [from - T0, to - T0])).toEqual([
    [10, 60],
    [15, 16],
  ]);
});

test("Goodput's downtime runs from the last spans that it received, and a new store has none", async () => {
  const app = await TestApp.open();
  await recordDowntime(app.store, Date.now());
  expect(await DOWNTIMES.list(app.store.records)).toEqual([]);
  const before = Date.now();
  await app.take(ghostOrder([]));
  await recordDowntime(app.store, before + 60_000);
  expect(await DOWNTIMES.list(app.store.records)).toMatchObject([
    { from: expect.toSatisfy((from) => from >= before), to: before + 60_000 },
  ]);
});
