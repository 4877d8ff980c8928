import { expect, test } from "vitest";
import { resolveView } from "../../lib/queries/core/window";
import { renderReport } from "../../lib/report/formats";
import { queryReport } from "../../lib/report/report";
import { LIVE_VIEWS } from "../../lib/requests/views";
import { checkout, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";
import { healthy, ONSET, order, planted, RELIEF, traffic } from "../support/traffic";

const HOUR = 3_600_000;

const open = async (...spans) => (await TestApp.open({}, { tuning: QUICK })).take(...spans);

/** An operation that makes no call, so that no layer below it can explain its failure. */
const visit = ({ t, id }, name, { fails = false, ms = 20 } = {}) =>
  trace(checkout([t, t + ms], { "operation.id": id, "operation.name": name, $error: fails }));
const browsing = (options) => traffic((at) => visit(at, "browse"), { seed: 2, rateAt: () => 20, ...options });

/** Times are milliseconds after T0. */
async function readOverview(app, from, to, now = 48 * HOUR) {
  const parameters = new URLSearchParams({ from: T0 + from, to: T0 + to });
  const view = await LIVE_VIEWS.overview(app, await resolveView(app.store, parameters, T0 + now), parameters);
  const words = view.headline.phrases.map((phrase) => (phrase.time ? `${(phrase.time - T0) / 1000}s` : phrase));
  return { ...view, sentence: `${view.headline.tone}: ${words.join("").replaceAll("\u00a0", " ")}` };
}

test("a dead checkout is not hidden by healthy browsing, and its cause is named", async () => {
  const checkouts = traffic((at) => order(at, [at.t >= ONSET ? 500 : 200], { "operation.name": "checkout" }), {
    rateAt: () => 0.7,
  });
  const { sentence, incidents, findings } = await readOverview(await open(browsing(), checkouts), 0, 120_000, 126_000);
  expect(sentence).toMatch(
    /^harm: payments is failing\. Since 4[01]s, 0% of checkout operations are useful, down from 100%\. Demand is flat/,
  );
  expect(incidents).toMatchObject([
    { to: null, state: "ongoing", cause: findings[0].id, overall: null, names: [{ name: "checkout", usefulDrop: 1 }] },
  ]);
});

test("a rare operation that fails now and then is no incident", async () => {
  const rare = traffic((at) => visit(at, "export", { fails: at.random.chance(0.2) }), {
    to: 600_000,
    rateAt: () => 0.2,
  });
  const app = await open(browsing({ to: 600_000, rateAt: () => 3 }), rare);
  for (const to of [60_000, 300_000, 600_000])
    expect((await readOverview(app, 0, to, to + 6000)).incidents).toEqual([]);
});

test("an operation that has failed since the data began has no usual share", async () => {
  const broken = traffic((at) => visit(at, "export", { fails: true }), { rateAt: () => 0.5 });
  const { sentence, incidents } = await readOverview(await open(browsing(), broken), -600_000, 120_000);
  expect(sentence).toMatch(/Since 0s, 0% of export operations are useful[,.]/);
  expect(sentence).not.toMatch(/down from|up from/);
  expect(incidents[0].names).toMatchObject([{ usualUsefulShare: null }]);
});

test("the headline describes the worst incident, and not the latest", async () => {
  const failing = (t) => (t >= 40_000 && t < 80_000 ? 1 : t >= 160_000 && t < 190_000 ? 0.15 : 0);
  const app = await open(traffic((at) => order(at, [at.random.chance(failing(at.t)) ? 500 : 200]), { to: 260_000 }));
  expect((await readOverview(app, 0, 260_000)).sentence).toMatch(
    /^watch: payments was failing\. From 40s to 80s, .* It has recovered since\. This window has 1 other incident\.$/,
  );
  expect((await readOverview(app, 0, 185_000, 191_000)).sentence).toMatch(/^watch: payments is failing\. Since 16\ds/);
});

test("the story has the deploy, the cause, what followed, the harm and the recovery", async () => {
  const app = await open(
    traffic((at) => {
      const serve = { $resource: { "service.version": at.t < ONSET - 10_000 ? "1" : at.t < RELIEF ? "2" : "3" } };
      return order(at, at.faulty ? Array(3).fill({ how: 500, serve }) : [{ how: 200, serve }]);
    }),
  );
  const [{ story }] = (await readOverview(app, 0, 120_000)).incidents;
  const events = story.map(({ at, kind, text }) => `${(at - T0) / 1000} ${kind}: ${text.replaceAll("\u00a0", " ")}`);
  expect(events).toEqual([
    "30 change: payments began to report version 2",
    "40 cause: payments was failing",
    "40 symptom: Retry storm at shop → payments",
    expect.stringMatching(/^40 symptom: The error 500 rose/),
    "40 harm: 0% of operations were useful, down from 100%",
    "100 change: payments began to report version 3",
    "100 end: It recovered after 1 min",
  ]);
  const postmortem = renderReport("text", await queryReport(app, {}, T0 + HOUR));
  for (const { text } of story) expect(postmortem.split(/TIMELINE|FINDINGS/)[1].split(text)).toHaveLength(2);
});

test("a window that has passed keeps its figures, which count only its own operations", async () => {
  const plan = ({ t, random }) => [t >= ONSET && random.chance(t < 80_000 ? 0.6 : 1) ? 500 : 200];
  const app = await open(traffic((at) => order(at, plan(at)), { to: 80_000 }));
  const first = await readOverview(app, 60_000, 80_000, 86_000);
  await app.take(traffic((at) => order(at, plan(at)), { from: 80_000, to: 110_000 }));
  const later = await readOverview(app, 60_000, 80_000, 116_000);
  const readFigures = ({ findings, sentence }) => [sentence, findings.map(({ title, harm }) => [title, harm])];
  expect(readFigures(later)).toEqual(readFigures(first));
  expect(later.sentence).toMatch(/Since 60s, .* It began before this window, at 40s\.$/);
  expect(later.findings[0].harm).toBe(later.summary.outcomes.failed);
  expect(later.findings[0].wholeHarm).toBe((await readOverview(app, 0, 110_000, 116_000)).summary.outcomes.failed);
});

test("repeated effects are counted within the window too", async () => {
  const committed = { serve: { "attempt.effect": "committed" } };
  const twice = [
    { how: "TimeoutError", ms: 200, served: 20, ...committed },
    { how: 200, ...committed },
  ];
  const { findings, summary } = await readOverview(
    await open(planted(({ random }) => random.chance(0.1) && twice)),
    60_000,
    80_000,
  );
  expect(findings.find(({ kind }) => kind === "duplicate_effects").harm).toBe(summary.duplicateEffects);
});

test("a slowdown of 40 seconds is found in a window of 6 hours", async () => {
  const onset = 3 * HOUR + 37_000;
  const orderAt = (at) => order(at, [at.t >= onset && at.t < onset + 40_000 ? { how: 200, ms: 3000 } : 200]);
  const app = await open(
    traffic(healthy, { to: onset - 600_000, rateAt: () => 0.03 }),
    traffic(orderAt, { from: onset - 600_000, to: onset + 600_000, rateAt: () => 1.5 }),
    traffic(healthy, { from: onset + 600_000, to: 6 * HOUR, rateAt: () => 0.03 }),
  );
  const slow = (await readOverview(app, 0, 6 * HOUR)).findings.find(({ kind }) => kind === "dependency_slow");
  expect(Math.abs(slow.startedAt - T0 - onset)).toBeLessThan(3000);
  expect(Math.abs(slow.endedAt - slow.startedAt - 40_000)).toBeLessThan(5000);
});

test("one dead name is found among a thousand busier ones", async () => {
  const others = traffic((at) => visit(at, `page-${at.random.below(60)}`), { seed: 2, rateAt: () => 25 });
  const once = traffic((at) => visit(at, at.id), { seed: 3, rateAt: () => 8 });
  const dead = traffic((at) => visit(at, "export", { fails: at.faulty }), { rateAt: () => 0.3 });
  const { incidents } = await readOverview(await open(others, once, dead), 0, 120_000);
  expect(incidents).toMatchObject([{ cause: null, state: "recovered", names: [{ name: "export" }] }]);
});

test("a previous window that began in a silence is not compared with", async () => {
  const app = await open(traffic(healthy, { to: 5000 }), traffic(healthy, { from: HOUR - 4000, to: HOUR + 120_000 }));
  expect((await readOverview(app, HOUR, HOUR + 60_000)).comparison).toBeNull();
  const { current, previous } = (await readOverview(app, HOUR + 60_000, HOUR + 120_000)).comparison;
  expect(current.demand / previous.demand).toBeCloseTo(1, 1);
});
