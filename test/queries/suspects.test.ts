import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { configSchema, countingRules } from "../../lib/config/schema";
import { usefulShare } from "../../lib/queries/core/figures";
import { querySummary } from "../../lib/queries/core/summary";
import { findSuspects } from "../../lib/queries/coverage/suspects";
import { Random } from "../support/random";
import { charge, client, ending, handled, internal, query, server, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";

const repeat = (count, build) => Array.from({ length: count }, (_, n) => trace(build(n)));
const GET = { "http.request.method": "GET", ...ending(200) };
const fetchFrom = (host, at, values = {}) =>
  client("GET", [at, at + 3], { ...GET, "url.full": `http://${host}/settings`, ...values });
const requests = () => repeat(30, (n) => handled([1000 * n, 1000 * n + 20], n % 10 ? 200 : 500));
const longPoll = (name, at, length, children) => server(name, [at, at + length], GET, children);
const select = (times) => query(times, { "db.query.text": "SELECT 1" });

const take = async (...traces) => (await TestLedger.open({ tuning: QUICK })).take(...traces);

async function openRecording(name) {
  const ledger = await TestLedger.open({ tuning: QUICK });
  await ledger.receiver.export("traces", gunzipSync(readFileSync(`test/fixtures/lab/${name}.pb.gz`)), "protobuf");
  await ledger.settle();
  return ledger;
}

/** Pastes the proposed configuration, and checks the figures before and after. */
async function expectPredicted(ledger, { configuration, window, before, after }) {
  const readFigures = async () => {
    const summary = await querySummary(ledger.store, { from: window.from ?? undefined });
    const { demand, workMs, timeToUsefulMs } = summary;
    return { demand, usefulShare: usefulShare(summary), workMs, p99Ms: timeToUsefulMs.p99 };
  };
  expect(await readFigures()).toEqual(before);
  await ledger.restart(countingRules(configSchema.parse(parse(configuration))));
  await ledger.settle();
  expect(await readFigures()).toEqual(after);
}

test("the recorded poller is the only suspect, and its rule leaves the 64 requests that users made", async () => {
  const ledger = await openRecording("node/poller");
  const suspects = await findSuspects(ledger, {});
  expect(suspects).toMatchObject([{ name: "GET", behavesLike: "timer", after: { demand: 64 } }]);
  expect(suspects[0].evidence).toContain("every 250\u00a0ms");
  await expectPredicted(ledger, suspects[0]);
  expect(await findSuspects(ledger, {})).toEqual([]);
});

test("steady users and a cron job that writes are not suspects", async () => {
  expect(await findSuspects(await openRecording("go/healthy"), {})).toEqual([]);
});

test("a rule takes only the poller, on three replicas, from a name that other operations share", async () => {
  const random = new Random(1);
  const ledger = await take(
    ...repeat(45, (n) => fetchFrom("settings", 2000 * Math.floor(n / 3) + [0, 130, 900][n % 3])),
    ...repeat(20, () => fetchFrom("rates", random.below(30_000))),
    ...repeat(20, (n) => server("GET", [1000 * n, 1000 * n + 1], GET)),
    ...requests(),
  );
  const suspects = await findSuspects(ledger, {});
  expect(suspects).toMatchObject([{ rule: { operation: "GET", from: "shop", to: "settings:80" }, operations: 45 }]);
  expect(suspects[0].evidence).toContain("every 2\u00a0s on each of 3 timers");
  await expectPredicted(ledger, suspects[0]);
});

test("a long poll that is renewed is a suspect, and a slow route is not", async () => {
  const ledger = await take(
    ...repeat(12, (n) => longPoll("GET /inbox", 4010 * n, 4000)),
    ...repeat(40, (n) => longPoll("GET /invoice", 1000 * n, 3500)),
    ...repeat(12, (n) => longPoll("GET /locked", 4010 * n, 4000, [select([4010 * n, 4010 * n + 3990])])),
    ...requests(),
  );
  const suspects = await findSuspects(ledger, {});
  expect(suspects).toMatchObject([{ behavesLike: "stream", rule: { operation: "GET /inbox", service: "shop" } }]);
  await expectPredicted(ledger, suspects[0]);
});

test("a timer is no suspect if it is tagged, has a parent, or sometimes writes", async () => {
  const ledger = await take(
    ...repeat(20, (n) => fetchFrom("tagged", 1000 * n, { "operation.id": `sync-${n}` })),
    ...repeat(20, (n) => fetchFrom("orphan", 1000 * n, { $parent: "cd".repeat(8) })),
    ...repeat(20, (n) => charge([1000 * n, 1000 * n + 5], 200)),
    ...repeat(20, (n) =>
      internal("sweep", [1000 * n, 1000 * n + 9], {}, [
        select([1000 * n, 1000 * n + 2]),
        ...(n === 3 ? [query([3005, 3008])] : []),
      ]),
    ),
  );
  expect(await findSuspects(ledger, {})).toEqual([]);
});

test("a name stays text in the YAML, and a name with * gets no rule", async () => {
  const name = 'tick: "a" #1\n- {b} \\ \u0085';
  const ledger = await take(
    ...repeat(20, (n) => internal(name, [1000 * n, 1000 * n + 1])),
    ...repeat(10, (n) => internal("POST /*", [1000 * n, 1000 * n + 1])),
    ...requests(),
  );
  const suspects = await findSuspects(ledger, {});
  expect(suspects).toMatchObject([{ name }, { name: "POST /*", rule: null, configuration: null }]);
  await expectPredicted(ledger, suspects[0]);
});

test("the figures of a very frequent poller cover the time of its latest runs", async () => {
  const ledger = await take(...repeat(2100, (n) => fetchFrom("settings", 250 * n - 490_000)), ...requests());
  const [suspect] = await findSuspects(ledger, {});
  expect(suspect).toMatchObject({ operations: 1996, after: { demand: 30 } });
  await expectPredicted(ledger, suspect);
});
