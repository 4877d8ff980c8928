import { expect, test } from "vitest";
import { ALL_LOAD_NOTE } from "../../lib/findings/all-load";
import { queryDiagnosis } from "../../lib/findings/findings";
import { makeLayer } from "../../lib/ledger/facts/layer";
import { overload } from "../support/overload";
import { checkout, deliver, publish, T0, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";
import { healthy, order, traffic } from "../support/traffic";

async function load(...spans) {
  const ledger = await TestLedger.open({ tuning: QUICK });
  ledger.now = T0 + 3_600_000;
  await ledger.take(...spans);
  return async (selection) => {
    const { findings, forecasts } = await queryDiagnosis(ledger, { to: T0 + 90_000, ...selection }, ledger.now);
    const find = (wanted) => findings.filter(({ kind }) => kind === wanted);
    return {
      forecasts,
      metastable: find("metastable"),
      backlogs: find("backlog_growing"),
      bulkheads: find("bulkhead_saturated"),
    };
  };
}

test("a filter changes the harm, but not the callee's capacity or the advice", async () => {
  const browsing = traffic(({ t, id }) =>
    trace(checkout([t, t + 5], { "operation.id": id, "operation.name": "browse" })),
  );
  const diagnose = await load(overload(), browsing);
  const whole = await diagnose({});
  expect(whole.metastable).toMatchObject([{ action: expect.stringMatching(/from 16\/s to under (10|9.9\d)\/s/) }]);
  expect(whole.forecasts).toMatchObject([{ arrivalsPerSecond: 16, capacityPerSecond: 10, exceedsFilter: false }]);
  for (const filter of [{ name: "renew" }, { tenant: "small" }]) {
    const { metastable, backlogs, forecasts } = await diagnose(filter);
    expect(metastable).toMatchObject([
      {
        action: `${whole.metastable[0].action} ${ALL_LOAD_NOTE}`,
        harm: expect.closeTo(whole.metastable[0].harm / 4, -1),
      },
    ]);
    expect(backlogs.map(({ evidence }) => evidence)).toEqual([whole.backlogs[0].evidence]);
    expect(forecasts).toEqual([
      { ...whole.forecasts[0], exceedsFilter: true, sentence: `${whole.forecasts[0].sentence} ${ALL_LOAD_NOTE}` },
    ]);
  }
  expect(await diagnose({ name: "browse" })).toMatchObject({ metastable: [], backlogs: [], forecasts: [] });
});

test("another environment's load is not the callee's load", async () => {
  const inEnvironment = (name) => ({ "deployment.environment.name": name });
  const staging = traffic((at) => order(at, [200], inEnvironment("staging")));
  const diagnose = await load(overload({ values: inEnvironment("production") }), staging);
  expect((await diagnose({ environment: "production", name: "renew" })).forecasts).toMatchObject([
    { arrivalsPerSecond: 16, capacityPerSecond: 10 },
  ]);
  expect((await diagnose({ environment: "staging" })).forecasts).toEqual([]);
});

test("a bulkhead is sized for every tenant", async () => {
  const full = [{ how: 200, ms: 900, serve: { "bulkhead.active": 10, "bulkhead.limit": 10 } }];
  const diagnose = await load(
    traffic((at) => (at.faulty ? order(at, full, { "operation.tenant": at.random.pick(["a", "b"]) }) : healthy(at))),
  );
  for (const filter of [{}, { tenant: "a" }])
    expect((await diagnose(filter)).bulkheads).toMatchObject([{ evidence: { suggestedLimit: 15 } }]);
});

//  send     |-|
//  run           |-- error --|
//  send                  |-|            the worker retries by sending the task again
//  run                          |-ok-|
function sendTasks(deliveredAt) {
  const spans = [];
  for (let t = 0; t < 120_000; t += 200) {
    const message = { "messaging.message.id": `task-${t}` };
    const worker = { ...message, $service: "worker" };
    const start = deliveredAt(t + 2, false);
    const again = deliveredAt(start + 20, true);
    const retry = publish([start + 18, start + 20], worker, [deliver([again, again + 30], worker)]);
    const fails = t >= 40_000;
    const run = deliver([start, start + 30], { ...worker, $error: fails }, fails ? [retry] : []);
    spans.push(trace(publish([t, t + 2], message, [run])));
  }
  return spans.flat();
}

test("tasks and their retries wait in one queue", async () => {
  // From 40 s on, each message waits half as long as the trouble has lasted. At 90 s, the worker takes what was sent at
  // 73.3 s. Behind that wait 16.7 s of tasks at 5 a second, and of retries at 3.33 a second.
  const diagnose = await load(sendTasks((sent) => sent + 1 + Math.max(0, sent - 40_000) / 2));
  const { backlogs, forecasts } = await diagnose({});
  expect(forecasts).toMatchObject([
    { from: "shop", senders: 2, backlog: expect.closeTo(139, -0.8), arrivalsPerSecond: expect.closeTo(8.33, 0.5) },
  ]);
  expect(backlogs).toMatchObject([{ action: expect.stringMatching(/(39|40)[.\d]*% of those are retries/) }]);
  expect((await diagnose({ layer: makeLayer("worker", forecasts[0].to) })).forecasts).toEqual([
    { ...forecasts[0], from: "worker" },
  ]);
});

test("retries that wait out a delay are not a backlog", async () => {
  const diagnose = await load(sendTasks((sent, isRetry) => sent + (isRetry ? 60_000 : 1)));
  expect(await diagnose({})).toMatchObject({ backlogs: [], forecasts: [{ backlog: 0 }] });
});
