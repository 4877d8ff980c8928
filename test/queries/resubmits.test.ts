import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findOperation } from "../../lib/queries/operations/detail";
import { WorkBudget } from "../../lib/queries/resubmits/budget";
import { estimateResubmits } from "../../lib/queries/resubmits/estimate";
import { queryOperationResubmits } from "../../lib/queries/resubmits/operation";
import { describeResubmits } from "../../lib/queries/resubmits/words";
import { DAY, RetentionTestApp, withFakedDate } from "../support/retained";
import { ending, server, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";

const request = (start, status, values = {}, took = 20) =>
  trace(
    server("POST /checkout", [start, start + took], {
      "http.request.method": "POST",
      "url.path": "/checkout",
      "client.address": "203.0.113.1",
      "user_agent.original": "Firefox",
      ...ending(status),
      ...values,
    }),
  );

const from = (number) => ({ "client.address": `198.51.${number >> 8}.${number & 255}` });
const open = (config = {}) => TestApp.open(config, { tuning: QUICK });
const estimate = async (...traces) => (await (await open()).take(...traces)).ask("resubmits");
const failAndRepeat = (first = {}, second = first) => [request(0, 500, first), request(2000, 200, second)];
const repeat = (count, make) => Array.from({ length: count }, (_, at) => make(at));

test.each([
  ["an address", {}],
  ["an older convention's peer", { "client.address": undefined, "net.peer.ip": "203.0.113.1" }],
  ["a user behind loopback", { "client.address": "127.0.0.1", "enduser.id": "ann@example.com" }],
  ["a session with no address", { "client.address": undefined, "session.id": "s1" }],
  ["a private address that a proxy forwarded", { "client.address": "10.1.2.3", "network.peer.address": "10.0.0.1" }],
  [
    "a captured header, whatever the port and the proxies",
    { "client.address": "127.0.0.1", "http.request.header.x-forwarded-for": ["203.0.113.1:4001, 10.0.0.1"] },
    { "client.address": "127.0.0.1", "http.request.header.x-forwarded-for": ["203.0.113.1:4002, 10.0.0.2"] },
  ],
  ["an address, if only the second try names its user", {}, { "user.id": "7" }],
])("a client is known by %s", async (_, first, second = first) => {
  const answer = await estimate(...failAndRepeat(first, second));
  expect(answer).toMatchObject({ demand: 2, estimate: 1, unknown: null, examples: [{ evidence: "failure" }] });
  expect(JSON.stringify(answer)).not.toMatch(/203\.0\.113|example\.com|masked-|Firefox/);
});

test.each([
  ["another address", failAndRepeat({}, from(2))],
  ["another browser", failAndRepeat({}, { "user_agent.original": "Safari" })],
  ["another user", failAndRepeat({ "user.id": "7" }, { "user.id": "8" })],
  ["another query", failAndRepeat({ "url.query": "cart=1" }, { "url.query": "cart=2" })],
  ["another operation at one path", failAndRepeat({ "operation.name": "Pay" }, { "operation.name": "Cart" })],
  ["tagged requests", failAndRepeat({ "operation.id": "a" }, { "operation.id": "b" })],
  ["a repeat after an answer", [request(0, 404), request(2000, 404)]],
  ["a repeat long after the failure", [request(0, 500), request(20_000, 200)]],
  ["parallel requests that are all refused", [request(0, 503, {}, 2), request(5, 503, {}, 2)]],
  ["a double click on a slow request", [request(0, 200, {}, 4000), request(300, 200, {}, 4000)]],
  ["a poll that fails for a while", [200, 200, 500, 500, 500, 200].map((status, at) => request(5000 * at, status))],
])("there is no resubmit in %s", async (_, traces) => {
  expect(await estimate(...traces)).toMatchObject({ estimate: 0, unknown: null });
});

test.each([
  ["sharedAddress", "loopback", failAndRepeat({ "client.address": "::ffff:127.0.0.1", "enduser.id": "anonymous" })],
  ["sharedAddress", "a load balancer", failAndRepeat({ "client.address": "10.0.0.1", "net.peer.ip": "10.0.0.1" })],
  ["sharedAddress", "many browsers", repeat(4, (at) => request(1000 * at, 500, { "user_agent.original": `v${at}` }))],
  [
    "sharedAddress",
    "a large part of the traffic",
    repeat(60, (at) => (at % 2 ? request(100 * at, 200, from(at)) : request(100 * at, 500))),
  ],
  ["unrecorded", "no client", failAndRepeat({ "client.address": undefined })],
  ["sampled", "sampled traces", failAndRepeat({ $state: "ot=th:c" })],
  ["polling", "a poll that never succeeds", repeat(20, (at) => request(10_000 * at, 500))],
])("Goodput cannot tell (%s) with %s", async (reason, _, traces) => {
  const answer = await estimate(...traces);
  expect(answer).toMatchObject({ estimate: null, unknown: { reason }, examples: [] });
  expect(describeResubmits(answer)).toMatch(/^Goodput cannot tell/);
});

test("the answer says when some of the failures cannot be followed", async () => {
  const answer = await estimate(request(0, 500), request(900, 500), request(1800, 500, { "client.address": "::1" }));
  expect(describeResubmits(answer)).toMatch(/^About 1 of the 3 operations.* for 33.3% of .* share one address/);
});

test("a resubmit counts once, in the window where it started", async () => {
  const traces = failAndRepeat();
  const app = await (await open()).take(...traces);
  await app.take(...traces);
  expect(await app.ask("resubmits", { to: T0 + 1000 })).toMatchObject({ demand: 1, estimate: 0 });
  expect(await app.ask("resubmits", { from: T0 + 1000 })).toMatchObject({ demand: 1, estimate: 1 });
  expect(await app.ask("resubmits", { layer: ">shop" })).toMatchObject({ demand: 2, estimate: 1 });
});

// |-500-|  |----------- 200 -----------|
//                          |-200-|
test("each try links to the one before it and the one after it, and the report counts them", async () => {
  const traces = [
    request(0, 500),
    request(1000, 200, { "user.id": "7" }, 4000),
    request(3000, 200, { "user.id": "7" }),
  ];
  const app = await (await open()).take(...traces);
  const ids = traces.map(([{ span }]) => span.traceId);
  const links = [];
  for (const id of ids) {
    const operation = await findOperation(app.store, app.rules, { id }, app.now);
    const { resubmitOf, resubmittedAs } = await queryOperationResubmits(app, operation, app.now);
    links.push([resubmitOf?.earlier.id, resubmittedAs?.resubmit.id, resubmittedAs?.evidence]);
  }
  expect(links).toEqual([
    [undefined, ids[1], "failure"],
    [ids[0], ids[2], "stillRunning"],
    [ids[1], undefined, undefined],
  ]);
  expect((await app.ask("report", { format: "text" })).chunks[0]).toContain("About 2 of the 3 operations");
  expect(JSON.parse((await app.ask("report", { format: "json" })).chunks[0]).resubmits.estimate).toBe(2);
});

test("many failures are sampled where they are, and scaled up", async () => {
  // In a day with a failure every half hour, 3,000 users fail within ten minutes, and one in three tries again.
  const traces = repeat(48, (at) => request(1_800_000 * at + 50, 500, from(5000 + at)));
  for (let user = 0; user < 3000; user++) {
    const start = 40_000_000 + 200 * user;
    traces.push(request(start, 503, from(user)));
    if (user % 3 === 0) traces.push(request(start + 1000, 200, from(user)));
  }
  const app = await (await open()).take(...traces);
  const sampled = await estimateResubmits(app, {}, app.now, new WorkBudget(400_000));
  expect(sampled.examined).toBeLessThan(sampled.candidates / 2);
  expect(Math.abs(sampled.estimate - 1000)).toBeLessThan(100);
  expect(describeResubmits(sampled)).toMatch(/an estimate from [\d,]+ of 3,048 failed or slow operations/);
  expect(await estimateResubmits(app, {}, app.now, new WorkBudget(1000))).toMatchObject({
    estimate: null,
    unknown: { reason: "tooBusy" },
  });
});

describe("after retention has removed the spans", () => {
  withFakedDate();

  test("a sealed window is unknown, and a later window is still estimated", async () => {
    const app = await RetentionTestApp.open({ retention: { spans: "1d" } });
    await app.at(T0 + 60_000).take(...failAndRepeat());
    await app.retain();
    await app.at(T0 + 3 * DAY + 60_000).take(request(3 * DAY, 500), request(3 * DAY + 2000, 200));
    await app.retain();
    expect(await app.ask("resubmits")).toMatchObject({ demand: 4, estimate: null, unknown: { reason: "sealed" } });
    expect(await app.ask("resubmits", { from: T0 + 3 * DAY })).toMatchObject({ demand: 2, estimate: 1 });
  });
});

async function estimateRecording(name) {
  const app = await open();
  await app.import(readFileSync(`test/fixtures/lab/${name}.pb.gz`));
  app.now = Date.now();
  await app.settle();
  return [await app.ask("resubmits"), JSON.parse(readFileSync(`test/fixtures/lab/${name}.truth.json`, "utf8"))];
}

test.each([
  "node/hang-ups",
  "python/hang-ups",
  "go/hang-ups",
  "go/hang-ups-detached",
  "java-3-agent/hang-ups",
  "node/database",
  "go/healthy",
])("the estimate for the lab's %s is what its users counted", async (name) => {
  const [answer, truth] = await estimateRecording(name);
  expect(answer).toMatchObject({ estimate: truth.resubmits, unknown: null });
});

test("Micrometer records no client, so Goodput cannot tell", async () => {
  const [answer] = await estimateRecording("java-4-micrometer/hang-ups");
  expect(answer).toMatchObject({ estimate: null, unknown: { reason: "unrecorded" } });
});
