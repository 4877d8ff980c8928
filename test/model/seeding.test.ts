import { expect, test } from "vitest";
import { computeServedShare } from "../../lib/model/mismatch";
import { overload } from "../support/overload";
import { charge, client, ending, server, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";
import { END, traffic } from "../support/traffic";

async function load(spans) {
  const app = await TestApp.open({}, { tuning: QUICK });
  app.now = T0 + 3_600_000;
  await app.take(spans);
  return (input) => app.ask("whatIf", input);
}

const AFTER_ONSET = { from: T0 + 60_000, to: T0 + END };
const NO_RETRIES = { layers: [{ attempts: 1 }] };
const measureShare = ({ model, measured }) => computeServedShare({ demand: model.demand, ...measured });

test("a window that starts in an outage starts with the full queue, whatever the filter", async () => {
  const whatIf = await load(overload());
  const whole = await whatIf({ ...AFTER_ONSET, changes: NO_RETRIES });
  expect(whole).toMatchObject({ mismatch: null, exceedsFilter: false });
  expect(whole.model.layers).toMatchObject([{ workers: 1, workersInferred: true, backlog: expect.closeTo(45, -0.5) }]);
  expect([measureShare(whole), computeServedShare(whole.asItWas)]).toEqual([0, 0]);
  expect(await whatIf({ ...AFTER_ONSET, tenant: "small", changes: NO_RETRIES })).toEqual({
    ...whole,
    exceedsFilter: true,
  });

  const tried = await load(overload({ triesAt: (time) => (time < 60_000 ? 2 : 1) }));
  const truth = measureShare(await tried(AFTER_ONSET));
  expect(truth).toBeGreaterThan(0.5);
  expect(computeServedShare(whole.changed)).toBeCloseTo(truth, 1);
});

test("a stall that shows only as waiting brings the model down too", async () => {
  const answer = await (await load(overload()))({});
  expect(answer.mismatch).toBeNull();
  expect(computeServedShare(answer.asItWas)).toBeCloseTo(1 / 3, 1.5);
});

test("a model that cannot see the queue gives no prediction, and says what to change", async () => {
  const whatIf = await load(overload({ reportsWaits: false }));
  expect(await whatIf({ ...AFTER_ONSET, changes: NO_RETRIES })).toMatchObject({
    changed: null,
    mismatch: {
      sentence: expect.stringMatching(/serves (100|99.\d)% of demand, and 0% was measured/),
      advice: [
        "Start the window before the trouble began.",
        expect.stringMatching(/^Keep the window to one incident/),
        expect.stringMatching(/^Set bulkhead.limit and attempt.queued_ms .* payments/),
      ],
    },
  });
});

test("the model follows the failing call, and retries do not revive a dead callee", async () => {
  const whatIf = await load(
    traffic(({ t, id, random, faulty }) => {
      const pays = random.chance(0.3);
      const fails = pays && faulty;
      const query = client("SELECT", [t + 2, t + 4], { "db.system": "postgresql" });
      const calls = pays ? [query, charge([t + 5, t + 20], fails ? "ECONNREFUSED" : 200)] : [query];
      const values = { "operation.id": id, "http.request.method": "POST", ...ending(fails ? 500 : 200) };
      return trace(server(pays ? "POST /checkout" : "POST /cart", [t, t + 22], values, calls));
    }),
  );
  const answer = await whatIf({
    from: T0 + 45_000,
    to: T0 + 95_000,
    changes: { layers: [{ attempts: 3 }, { attempts: 3 }] },
  });
  expect(answer.model.layers.map(({ to }) => to)).toEqual(["shop", "payments"]);
  for (const run of [answer.asItWas, answer.changed])
    expect(computeServedShare(run)).toBeCloseTo(measureShare(answer), 1);
  expect(measureShare(answer)).toBeCloseTo(0.7, 1);
});
