import { expect, test } from "vitest";
import { resolveView } from "../../lib/queries/core/window";
import { LIVE_VIEWS } from "../../lib/requests/views";
import { Random } from "../support/random";
import { charge, checkout, handled, query, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";

const calm = () => [200];
const storm = (at) => (at % 4 ? [500, 500, 500] : [200]);

/** `phases` are [seconds, operations a second, how each operation's tries end]. The window is the 2 minutes from T0. */
async function readOverview(phases, { parameters = { from: T0, to: T0 + 120_000 }, now = T0 + 600_000, before } = {}) {
  const traces = [];
  let start = 0;
  for (const [seconds, rate, endings] of phases) {
    for (let at = 0; at < seconds * rate; at++) {
      const t = start + (1000 * at) / rate;
      const tries = endings(at).map((how, number) => {
        const times = [t + 10 * number, t + 10 * number + 5];
        return charge(times, how, {}, [handled(times, how, {}, [query(times, { $error: how === 500 })])]);
      });
      traces.push(
        trace(
          checkout([t, t + 35], { "operation.id": `o${traces.length}`, $error: tries.at(-1).values.$error }, tries),
        ),
      );
    }
    start += 1000 * seconds;
  }
  const ledger = await (await TestApp.open({}, { tuning: { ...QUICK, attemptsPerRollup: 256 } })).take(...traces);
  await before?.(ledger);
  const asked = new URLSearchParams(parameters);
  const found = await LIVE_VIEWS.overview(ledger, await resolveView(ledger.store, asked, now), asked);
  const words = found.headline.phrases.map((phrase) =>
    typeof phrase === "string" ? phrase : phrase.time ? `${(phrase.time - T0) / 1000}s` : `${phrase.from}>${phrase.to}`,
  );
  return { ...found, sentence: `${found.headline.tone}: ${words.join("")}` };
}

test.each([
  [
    "calm traffic",
    [[120, 20, calm]],
    "calm: Demand is flat at 20/s. A step takes 1.00 attempts and 100% of operations are useful.",
  ],
  [
    "a storm",
    [
      [60, 20, calm],
      [60, 20, storm],
    ],
    "harm: PostgreSQL is failing. Since 60s, 25% of operations are useful, down from 100%. Demand is flat at 20/s, and attempts are 2.5 times normal.",
  ],
  [
    "retries that take the place of other attempts",
    [
      [60, 20, () => [200, 200, 200]],
      [60, 20, () => [500, 500, 500]],
    ],
    expect.stringContaining("Demand is flat at 20/s, and a step takes 3.00 attempts."),
  ],
  [
    "a storm that is over",
    [
      [40, 20, calm],
      [40, 20, storm],
      [40, 20, calm],
    ],
    "watch: PostgreSQL was failing. From 40s to 80s, 25% of operations were useful, down from 100%. Demand was flat at 20/s, and attempts were 2.5 times normal. It has recovered since.",
  ],
  [
    "a second storm, which is not a recovery",
    [
      [20, 20, calm],
      [60, 20, storm],
      [30, 20, calm],
      [10, 20, storm],
    ],
    "harm: PostgreSQL is failing. Since 110s, 25% of operations are useful, down from 100%. Demand is flat at 20/s, and attempts are 2.5 times normal. This window has 1 other incident.",
  ],
  [
    "failures with no retries",
    [
      [60, 20, calm],
      [60, 20, () => [500]],
    ],
    "harm: PostgreSQL is failing. Since 60s, 0% of operations are useful, down from 100%. Demand is flat at 20/s.",
  ],
  [
    "a surge that is served",
    [
      [90, 10, calm],
      [30, 40, calm],
    ],
    "calm: Demand is up from 14.3/s to 40/s. A step takes 1.00 attempts and 100% of operations are useful.",
  ],
  [
    "a storm with no normal in sight",
    [[120, 20, storm]],
    "harm: PostgreSQL is failing. Since 0s, 25% of operations are useful. Demand is 20/s, and a step takes 2.50 attempts.",
  ],
  [
    "steady failures, which are no incident",
    [[120, 20, (at) => (at % 10 ? [200] : [500])]],
    "watch: Demand is flat at 20/s. A step takes 1.00 attempts and 90% of operations are useful, with failures starting at payments>postgresql.",
  ],
  ["a few operations", [[4, 1, calm]], "calm: 4 operations took 8 attempts, and 4 were useful."],
])("%s", async (_, phases, sentence) => {
  expect((await readOverview(phases)).sentence).toEqual(sentence);
});

test("random failures at a steady rate are not an incident", async () => {
  for (let seed = 0; seed < 3; seed++) {
    const random = new Random(seed);
    expect(
      (await readOverview([[120, 15, () => (random.chance(0.03) ? [500, 200] : [200])]])).headline.episode,
    ).toBeNull();
  }
});

test("a recovery is not announced while the collector is refusing spans", async () => {
  const before = ({ store }) =>
    store.journal.countRefusals([{ second: T0 / 1000 + 100, kind: "overloaded", service: "", count: 7 }]);
  const { sentence, refusals } = await readOverview(
    [
      [40, 20, calm],
      [40, 20, storm],
      [40, 20, calm],
    ],
    { before },
  );
  expect([sentence, refusals.overloaded]).toEqual([
    expect.stringMatching(/It looks better since, but spans are being lost\.$/),
    7,
  ]);
});

test("export delay is unknown rather than zero, and a long silence is reported", async () => {
  const parameters = { from: "now-2m" };
  const delayed = await readOverview([[60, 20, calm]], { parameters, now: T0 + 65_000 });
  expect([delayed.sentence, delayed.timeline.values.demand.slice(-6)]).toEqual([
    expect.stringMatching(/^calm: Demand is flat/),
    [20, null, null, null, null, null],
  ]);
  expect((await readOverview([[60, 20, calm]], { parameters, now: T0 + 100_000 })).sentence).toMatch(
    /^watch: Nothing has arrived since 60s/,
  );
});

test("with nothing recent, a page opens on the data's own time", async () => {
  const { window, summary } = await readOverview([[30, 2, calm]], { parameters: {}, now: T0 + 86_400_000 });
  expect([window.from, window.rolling, summary.demand]).toEqual([T0, false, 60]);
});
