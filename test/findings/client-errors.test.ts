import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { measureDifference } from "../../lib/findings/chance";
import { queryDiagnosis } from "../../lib/findings/findings";
import { findJumps } from "../../lib/findings/jumps";
import { resolveView } from "../../lib/queries/core/window";
import { queryLayers } from "../../lib/queries/layers/layers";
import { LIVE_VIEWS } from "../../lib/requests/views";
import { Random } from "../support/random";
import { charge, ending, server, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";
import { END, ONSET, RELIEF, traffic } from "../support/traffic";

const open = () => TestApp.open({}, { tuning: QUICK });
const diagnose = async (spans) => queryDiagnosis(await (await open()).take(spans), {}, T0 + 3_600_000);

const request = (name, t, status, values = {}, calls = []) =>
  trace(server(name, [t, t + 90], { "http.request.method": name.split(" ")[0], ...ending(status), ...values }, calls));

/** Logins are 6% of the traffic, and a tenth of them are refused until the fault. Products have a steady 404. */
const shop = (versionAt = () => "1.0") =>
  traffic(({ t, random, faulty }) => {
    const values = { $resource: { "service.version": versionAt(t) } };
    return random.chance(0.06)
      ? request("POST /login", t, faulty || random.chance(0.1) ? 401 : 200, values)
      : request("GET /products/:id", t, random.chance(0.15) ? 404 : 200, values);
  });

test("a deploy that refuses every login is found, with its operation, its code and its version", async () => {
  const { findings } = await diagnose(shop((t) => (t < ONSET ? "1.0" : t < RELIEF ? "1.1" : "1.0")));
  expect(findings).toMatchObject([
    {
      kind: "client_error_jump",
      severity: "critical",
      title: expect.stringMatching(
        /^4xx answers to POST \/login rose .*, all of them 401, after the deploy of shop 1.1$/,
      ),
      startedAt: expect.closeTo(T0 + ONSET, -4),
      endedAt: expect.closeTo(T0 + RELIEF, -4),
      evidence: { share: expect.closeTo(1, 1), code: "401", deployedVersion: "1.1" },
    },
  ]);
});

test("a deploy after the jump began is not blamed", async () => {
  const { findings } = await diagnose(shop((t) => (t < RELIEF ? "1.0" : "1.1")));
  expect(findings).toMatchObject([{ evidence: { name: "POST /login", code: "401", deployedVersion: null } }]);
});

test("the headline is not calm while logins are refused, or after", async () => {
  const app = await (await open()).take(shop());
  const readHeadline = async (now) => {
    const parameters = new URLSearchParams({ from: "now-5m" });
    return (await LIVE_VIEWS.overview(app, await resolveView(app.store, parameters, T0 + now), parameters)).headline;
  };
  expect(await readHeadline(ONSET)).toMatchObject({ tone: "calm" });
  const during = await readHeadline(RELIEF);
  expect([during.tone, during.phrases[0]]).toEqual([
    "harm",
    expect.stringMatching(/^4xx answers to POST \/login rose .* since/),
  ]);
  expect(await readHeadline(END + 5000)).toMatchObject({ tone: "watch" });
});

test("a layer lists a 404 that it meant to give apart from a 404 that failed a tagged operation", async () => {
  const app = await (await open()).take(
    request("GET /a", 0, 404),
    request("GET /a", 100, 404),
    request("GET /a", 200, 404, { "operation.id": "order-1" }),
  );
  expect((await queryLayers(app.store, {})).layers).toMatchObject([
    { errors: [{ name: "404", count: 1 }], clientErrorCodes: [{ name: "404", count: 2 }] },
  ]);
});

test.each([
  ["one at a time", 0.08, 1],
  ["in bursts", 0.04, 8],
])("steady 404s that calls receive %s are no shift, though the first requests had none", async (_, chance, burst) => {
  const spans = traffic(({ t, random }) => {
    const statuses = t > 7000 && random.chance(chance) ? Array(burst).fill(404) : [200];
    const call = (status, at) =>
      charge([t + 10 * at, t + 10 * at + 5], status, { "url.full": `http://payments/${at}` });
    return request("GET /a", t, 200, {}, statuses.map(call));
  });
  expect((await diagnose(spans)).findings).toEqual([]);
});

test("a steady share never jumps, however rare or common it is", () => {
  const random = new Random(1);
  const draw = (outOf, share) => [Array.from({ length: outOf }).filter(() => random.chance(share)).length, outOf];
  for (const share of [0.02, 0.1, 0.5, 0.9])
    for (let run = 0; run < 200; run++)
      expect(findJumps(Array.from({ length: 120 }, () => draw(Math.floor(4 * random.next()), share)))).toEqual([]);
});

test("each of two jumps is found, and a pause with no requests does not end the second", () => {
  const level = (periods, hits, outOf = 10) => Array(periods).fill([hits, outOf]);
  expect(findJumps([level(30, 1), level(10, 10), level(30, 1), level(10, 9), level(20, 0, 0)].flat())).toEqual([
    { usualFrom: 0, from: 30, to: 40 },
    { usualFrom: 40, from: 70, to: 100 },
  ]);
  expect(measureDifference([], level(10, 10))).toBe(0);
});

const LAB = "test/fixtures/lab";

async function diagnoseRecording(name) {
  const app = await open();
  app.now = Date.UTC(2100, 0);
  await app.receiver.export("traces", gunzipSync(readFileSync(`${LAB}/${name}.pb.gz`)), "protobuf");
  await app.settle();
  expect((await queryLayers(app.store, {})).layers).not.toEqual([]);
  return (await queryDiagnosis(app, {}, app.now)).findings;
}

test("the recorded deploy that refuses every login is found", async () => {
  expect(await diagnoseRecording("node/logins")).toMatchObject([
    { evidence: { name: "POST /login", usualShare: expect.closeTo(0.05), code: "401", deployedVersion: "1.1.0" } },
  ]);
});

const healthyRecordings = readdirSync(LAB, { recursive: true })
  .filter((file) => file.endsWith(".truth.json") && JSON.parse(readFileSync(`${LAB}/${file}`, "utf8")).healthy)
  .map((file) => file.replace(".truth.json", ""));

test.each(healthyRecordings)("the healthy recording %s has no finding", async (name) => {
  expect(await diagnoseRecording(name)).toEqual([]);
});
