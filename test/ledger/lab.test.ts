// Recordings of real applications, which `npm run lab -- --record` makes. The expected values are what the applications
// and their users counted.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { compareWithTruth } from "../../lab/harness/compare";
import { sumTruth } from "../../lab/harness/truth";
import { groupBy } from "../../lib/collections";
import { statedError } from "../../lib/ledger/rules/attempts";
import { buildOperations, summariseOperations } from "../support/ledger";

const FIXTURES = "test/fixtures/lab";
const readTruth = (name) => JSON.parse(readFileSync(join(FIXTURES, `${name}.truth.json`), "utf8"));
const count = (name) => buildOperations(gunzipSync(readFileSync(join(FIXTURES, `${name}.pb.gz`))));

const RECORDINGS = readdirSync(FIXTURES, { recursive: true }).flatMap((file) => /^(.+)\.pb\.gz$/.exec(file)?.[1] ?? []);

test.each(RECORDINGS.filter((name) => !readTruth(name).limit))("%s is counted as its users counted it", (name) => {
  const figures = compareWithTruth(readTruth(name), summariseOperations(count(name)));
  expect(figures.map(({ name, counted }) => [name, counted])).toEqual(figures.map(({ name, truth }) => [name, truth]));
});

test.each(["node/hang-ups", "go/hang-ups"])("%s has as many hang-ups as its users made", (name) => {
  const hungUp = Object.values(readTruth(name).requests).reduce((total, counts) => total + counts.hungUp, 0);
  expect(hungUp).toBeGreaterThan(20);
  expect(summariseOperations(count(name)).hangUps).toBe(hungUp);
});

test.each(["python/hang-ups", "go/hang-ups-detached", "java-3-agent/hang-ups", "java-4-micrometer/hang-ups"])(
  "%s cannot show its hang-ups, and those answers are marked as unconfirmed",
  (name) => {
    const { useful, notUseful } = sumTruth(readTruth(name));
    expect(summariseOperations(count(name))).toMatchObject({
      outcomes: { useful: useful + notUseful },
      unconfirmed: notUseful,
    });
  },
);

test.each(["java-3-agent/slow", "java-4-agent/slow"])("%s loses spans, and its outcomes are still right", (name) => {
  const { demand, useful, retries } = sumTruth(readTruth(name));
  const summary = summariseOperations(count(name));
  expect(summary).toMatchObject({ demand, outcomes: { useful } });
  expect(summary.retries).toBeLessThan(retries);
  expect(summary.missingParents).toBeGreaterThan(0);
});

/** Lists each way in which the recording's attempts went wrong, as an outcome and an error. */
const listErrors = (name) => [
  ...new Set(
    count(name).flatMap(({ operation }) =>
      operation.attempts.flatMap((attempt) =>
        attempt.outcome === "succeeded" ? [] : `${attempt.outcome} ${statedError(attempt)}`,
      ),
    ),
  ),
];

test.each([
  ["node/database", ["failed statement timeout", "unsent pool timeout", "failed duplicate key"]],
  ["python/database", ["failed statement timeout", "failed pool timeout", "failed duplicate key"]],
  ["go/database", ["failed statement timeout", "failed duplicate key"]],
  ["java-4-agent/database", ["failed statement timeout", "failed pool timeout", "failed duplicate key"]],
  ["java-3-micrometer/database", ["failed statement timeout", "unsent pool timeout", "failed duplicate key"]],
  ["java-4-micrometer/calls", ["unsent ConnectException", "abandoned SocketTimeoutException", "rejected 503"]],
  ["java-4-micrometer/slow", ["abandoned HttpTimeoutException"]],
  ["java-3-agent/jobs", ["failed IllegalStateException"]],
  ["python/llm", ["rejected RateLimitError", "rejected 429"]],
])("the errors of %s have names", (name, errors) => {
  const found = listErrors(name);
  expect(found).toEqual(expect.arrayContaining(errors));
  expect(found).not.toContain("failed error");
});

test("a pool timeout counts once, whether or not the pool has a span", () => {
  for (const name of ["java-3-agent/database", "java-4-micrometer/database"]) {
    const { requests } = readTruth(name);
    const timeouts = requests["POST /reservations"].failed + requests["GET /customers/:id"].failed;
    expect(summariseOperations(count(name))).toMatchObject({ timeouts, outcomes: { uncertain: 0 } });
  }
});

test("Go's MySQL driver skips every first query, and no attempt fails", () => {
  const { attempts, attemptOutcomes } = summariseOperations(count("go/mysql"));
  expect(attemptOutcomes.succeeded).toBe(attempts);
});

test.each([
  ["node/healthy", ["connection", "database", "probe", "queue", "scrape", "stream"]],
  ["python/healthy", ["database", "probe", "scrape", "stream"]],
  ["go/healthy", ["connection", "database", "probe", "queue", "scrape", "stream"]],
  ["java-3-agent/healthy", ["probe", "schedule", "scrape", "stream"]],
  ["java-3-micrometer/healthy", ["probe", "schedule", "scrape", "stream"]],
])("the background work of %s is kept apart", (name, kinds) => {
  const byKind = groupBy(count(name), ({ operation }) => operation.background);
  expect([...byKind.keys()].filter(Boolean).sort()).toEqual(kinds);
});

test("no recording holds a path of the machine that made it", () => {
  for (const name of RECORDINGS)
    expect(gunzipSync(readFileSync(join(FIXTURES, `${name}.pb.gz`))).toString("latin1"), name).not.toMatch(
      /\/(?:root|tmp|Users)\//,
    );
});
