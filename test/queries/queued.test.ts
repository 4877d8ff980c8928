// The useful share leaves out queued and superseded operations. These tests check that a stalled queue still shows.

import { describe, expect, test } from "vitest";
import { AlertQueries } from "../../lib/alerts/queries";
import { readRule } from "../../lib/alerts/read-rule";
import { loadConfig } from "../../lib/config/load";
import { resolveView } from "../../lib/queries/core/window";
import { queryOverview } from "../../lib/queries/overview/overview";
import { LIVE_VIEWS } from "../../lib/requests/views";
import { DAY, RetentionTestApp, withFakedDate } from "../support/retained";
import { charge, checkout, publish, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";

const KINDS = {
  useful: (t) => [{}, [charge([t, t + 5], 200)]],
  failed: (t) => [{ $error: true }, [charge([t, t + 5], 500)]],
  pending: (t) => [{}, [publish([t, t + 5])]],
  declined: (t) => [{ "operation.outcome": "failed" }, [charge([t, t + 5], 200)]],
  superseded: (t) => [{ "operation.outcome": "superseded" }, [charge([t, t + 5], 200)]],
};

/** Starts 20 operations a second for two minutes. `pick` returns an operation's kind, and may add its attributes. */
const buildTraces = (pick) =>
  Array.from({ length: 2400 }, (_, at) => {
    const [kind, attributes] = [pick(at / 20, at)].flat();
    const [values, calls] = KINDS[kind](50 * at + 1);
    return trace(checkout([50 * at, 50 * at + 10], { "operation.id": `o${at}`, ...values, ...attributes }, calls));
  });

async function readOverview(pick, { now = T0 + 600_000, by = "name" } = {}) {
  const app = await (await TestApp.open()).take(...buildTraces(pick));
  const parameters = new URLSearchParams({ from: T0, to: T0 + 120_000, split: by });
  const overview = await LIVE_VIEWS.overview(app, await resolveView(app.store, parameters, now), parameters);
  const words = overview.headline.phrases.filter((phrase) => typeof phrase === "string");
  return { ...overview, sentence: `${overview.headline.tone}: ${words.join("").replaceAll("\u00a0", " ")}` };
}

test("when everything is queued there is no share, and the headline is not calm", async () => {
  const { sentence, timeline, split } = await readOverview(() => "pending");
  expect(sentence).toBe(
    "watch: Demand is flat at 20/s. A step takes 1.00 attempts and no operation has succeeded or failed. 2,400 operations are still queued after more than 30 s.",
  );
  expect([new Set(timeline.values.operationSuccess), split.rows[0].usefulShare]).toEqual([new Set([null]), null]);
});

test("a consumer that stalls is worth a look as soon as operations have waited for long", async () => {
  const { sentence } = await readOverview((second) => (second < 87 ? "useful" : "pending"), { now: T0 + 120_000 });
  expect(sentence).toMatch(/^watch: .* 100% of finished .* 540 operations are still queued, at least 60 of them after/);
});

test("a short wait in a queue is calm, even if the only operations to end in that time failed at once", async () => {
  const pick = (second, at) => (at % 25 === 0 ? "declined" : second < 100 ? "useful" : "pending");
  const { sentence, headline } = await readOverview(pick, { now: T0 + 120_000 });
  expect([sentence, headline.episode]).toEqual([expect.stringMatching(/^calm: .* are still queued\.$/), null]);
});

test("failures that give way to a stalled queue have not recovered", async () => {
  const { sentence } = await readOverview((second) => (second < 40 ? "useful" : second < 80 ? "failed" : "pending"));
  expect(sentence).toMatch(/ 0% of operations .* 800 operations are still queued after more than 30 s\.$/);
  expect(sentence).not.toContain("recovered");
});

test("superseded operations are not an incident", async () => {
  const { sentence } = await readOverview((second, at) => (second > 60 && at % 2 ? "superseded" : "useful"));
  expect(sentence).toBe("calm: Demand is flat at 20/s. A step takes 1.00 attempts and 100% of operations are useful.");
});

test("the last row of a split has the share of all the values that are not listed", async () => {
  const pick = (_, at) => [
    ["useful", "failed", "pending", "superseded"][Math.floor(at / 10) % 4],
    { "operation.tenant": `tenant-${at % 10}` },
  ];
  const { rows, other } = (await readOverview(pick, { by: "tenant" })).split;
  expect([...rows, other].map(({ usefulShare }) => usefulShare)).toEqual(Array(9).fill(0.5));
});

test("an alert on the useful share does not recover while every operation is queued", async () => {
  const app = await (await TestApp.open()).take(...buildTraces(() => "pending"));
  const rule = { name: "share", measure: "usefulShare", below: 0.99, over: 60_000 };
  const { breaches, doubt } = await readRule(rule, new AlertQueries(app, T0 + 120_000, T0, []));
  expect([breaches, doubt({ layer: null })]).toEqual([[], "no operation has succeeded or failed"]);
});

describe("in a sealed period", () => {
  withFakedDate();

  test("each value keeps its share, and a share that needs two filters is unknown", async () => {
    const ledger = await RetentionTestApp.open({ retention: { spans: "1d" } });
    const pick = (_, at) => [
      ["useful", "failed", "superseded"][at % 3],
      { "operation.name": at % 2 ? "refund" : "checkout", "operation.class": "batch" },
    ];
    await ledger.at(T0 + 600_000).take(...buildTraces(pick));
    await ledger.retain();
    for (const days of [0.5, 1.1, 1.5, 2]) await ledger.at(T0 + days * DAY).retain();
    const readShares = async (filter) => {
      const view = await resolveView(
        ledger.store,
        new URLSearchParams({ from: T0, to: T0 + 120_000, ...filter }),
        ledger.now,
      );
      const { split } = await queryOverview(ledger.store, loadConfig(), view, "name");
      return split.rows.map(({ usefulShare }) => usefulShare);
    };
    expect(await readShares({})).toEqual([0.5, 0.5]);
    expect(await readShares({ class: "batch" })).toEqual([null, null]);
  });
});
