import { expect, test } from "vitest";
import { FINDING_KINDS } from "../../lib/config/alert-names";
import { queryDiagnosis } from "../../lib/findings/findings";
import { Random } from "../support/random";
import { checkout, client, deliver, ending, publish, query, server, T0, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";
import { END, healthy, ONSET, order, planted, RELIEF, traffic, tries } from "../support/traffic";

async function diagnoseSpans(spans, selection = {}, now = T0 + 3_600_000) {
  const ledger = await TestLedger.open({ tuning: QUICK });
  ledger.now = now;
  return queryDiagnosis(await ledger.take(spans), selection, now);
}

const TO_LEDGER = { "peer.service": "ledger", "url.full": "http://ledger/post" };
const calling = (plan, random) => (start) => tries(start, plan, random, TO_LEDGER);
const OPEN = { how: "EOPENBREAKER", ms: 1, call: { "breaker.state": "open" } };
const timeout = (served, more) => ({ how: "TimeoutError", ms: 200, served, ...more });
const committed = { serve: { "attempt.effect": "committed" } };
const fallback = (how) => ({
  how,
  call: { "attempt.kind": "fallback", "peer.service": "backup" },
  serve: { $service: "backup" },
});
const occupied = (active) => [{ how: 200, ms: 900, serve: { "bulkhead.active": active, "bulkhead.limit": 10 } }];

/** One worker takes each message in turn. */
function queue(faultyMs) {
  let free = 0;
  return traffic(({ t, id, faulty }) => {
    const start = Math.max(free, t + 5);
    free = start + (faulty ? faultyMs : 40);
    return trace(
      checkout([t, t + 4], { "operation.id": id }, [
        publish([t + 1, t + 3], { "messaging.message.id": id }, [
          deliver([start, free], { "messaging.message.id": id }),
        ]),
      ]),
    );
  });
}

/** A callee whose times spread from 20 to 260 ms, as they always have. */
const limitedTo = (limit) =>
  traffic((at) => {
    const ms = 20 + 240 * at.random.next() ** 2;
    return order(at, ms > limit ? [timeout(ms + 30), 200] : [{ how: 200, ms }]);
  });

const tenants = (refused) =>
  traffic((at) => {
    const tenant = at.random.pick(["acme", "globex", "initech"]);
    return order(at, [at.faulty && refused(tenant) ? 429 : 200], { "operation.tenant": tenant });
  });

const fingerprints = (second) =>
  traffic((at) => [
    ...order(at, [200], { "operation.fingerprint": "a" }),
    ...(at.faulty && at.random.chance(0.01)
      ? order({ ...at, t: at.t + 500 }, [200], { "operation.fingerprint": second })
      : []),
  ]);

const lookups = (missing) =>
  traffic(({ t, random, faulty }) =>
    trace(server("GET /orders/:id", [t, t + 5], ending(random.chance(faulty ? missing : 0.1) ? 404 : 200))),
  );

const pooled = (waitMs) =>
  traffic(({ t, faulty }) => {
    const had = t + 1 + (faulty ? waitMs : 0);
    const connect = client("pg-pool.connect", [t + 1, had], { "db.system.name": "postgresql" });
    return trace(server("GET /orders", [t, had + 6], ending(200), [connect, query([had, had + 5])]));
  });

// Each case has the fault, the near miss, and what the finding must say.
const CASES = {
  dependency_failing: [
    () => planted(({ random }) => [{ how: 500, beneath: calling([503], random) }]),
    // A callee that says that the request is wrong is working.
    () => planted(() => [404]),
    { from: "payments", to: "ledger", service: "ledger", cause: null, severity: "critical" },
  ],
  dependency_slow: [
    () =>
      traffic((at) => order(at, [{ how: 200, beneath: calling([{ how: 200, ms: at.faulty ? 900 : 20 }], at.random) }])),
    () => planted(() => [{ how: 200, ms: 45 }]),
    {
      service: "ledger",
      cause: null,
      severity: "warning",
      evidence: { place: "service", meanMs: expect.closeTo(900, -1.5) },
    },
  ],
  pool_exhausted: [
    () => pooled(900),
    () => pooled(20),
    { from: "shop", service: "shop", cause: null, evidence: { p90WaitMs: expect.closeTo(900, -2) } },
  ],
  retry_storm: [
    () => planted(({ random }) => random.chance(0.6) && [500, 500, 200]),
    () => traffic(healthy, { rateAt: (faulty) => (faulty ? 25 : 10) }),
    { from: "shop", to: "payments" },
  ],
  demand_surge: [
    () => traffic(healthy, { rateAt: (faulty) => (faulty ? 30 : 10) }),
    () => planted(() => [500, 500, 200]),
    { to: null, evidence: { demandPerSecond: expect.closeTo(30, -0.5) } },
  ],
  layered_retries: [
    () => planted(({ random }) => Array(3).fill({ how: 500, beneath: calling([500, 500, 500], random) })),
    () => planted(({ random }) => [{ how: 500, beneath: calling([500, 500, 500], random) }]),
    {
      from: "payments",
      to: "ledger",
      action: expect.stringMatching(
        /^Remove retries at shop → payments: 6\d\.\d% of the load on ledger goes, and 0% of/,
      ),
    },
  ],
  metastable: [
    // Of two tries, the callee finishes one, too late. In the near miss it finishes none: it is simply down.
    () => planted(() => [timeout(900), { how: "TimeoutError", ms: 200 }]),
    () => planted(() => Array(2).fill({ how: "TimeoutError", ms: 200 })),
    { from: "shop", to: "payments", severity: "critical" },
  ],
  timeout_inversion: [
    () => planted(({ random }) => [timeout(0, { beneath: calling([{ how: 200, ms: 900 }], random) })]),
    () => planted(({ random }) => [{ how: 504, beneath: calling([timeout(900)], random) }]),
    {
      from: "payments",
      to: "ledger",
      evidence: { outerLayer: "shop → payments", outerTimeoutMs: expect.closeTo(200) },
    },
  ],
  timeout_too_tight: [
    () => limitedTo(200),
    () => planted(({ random }) => random.chance(0.2) && [timeout(5000), 200]),
    {
      to: "payments",
      evidence: { suggestedFromMs: expect.closeTo(1.2 * 286, -1.5), suggestedToMs: expect.closeTo(1.5 * 286, -1.5) },
    },
  ],
  work_after_deadline: [
    () =>
      traffic((at) =>
        order(at, [{ how: 200, ms: at.faulty ? 900 : 20 }], { "operation.deadline": Math.round(T0 + at.t + 300) }),
      ),
    () =>
      traffic((at) =>
        order(at, [{ how: 200, ms: at.faulty ? 900 : 20 }], { "operation.deadline": Math.round(T0 + at.t + 1000) }),
      ),
    { to: "payments", evidence: { share: expect.closeTo(2 / 3, 1) } },
  ],
  synchronized_retries: [
    () => planted(() => [{ how: 500, wait: 200 }, 200]),
    () => planted(({ random }) => [{ how: 500, wait: 100 + 200 * random.next() }, 200]),
    { to: "payments", evidence: { backoffP50Ms: expect.closeTo(200, -1.3) } },
  ],
  non_retryable_retried: [
    () => planted(({ random }) => random.chance(0.1) && [422, 422, 422]),
    () => planted(({ random }) => random.chance(0.1) && random.pick([[422], [429, 200], [401, 200]])),
    { to: "payments" },
  ],
  duplicate_effects: [
    () => planted(({ random }) => random.chance(0.01) && [timeout(50, committed), { how: 200, ...committed }]),
    () =>
      planted(
        ({ random }) =>
          random.chance(0.01) && [timeout(50, committed), { how: 200, serve: { "attempt.effect": "deduplicated" } }],
      ),
    { to: "payments", severity: "critical" },
  ],
  key_conflict: [() => fingerprints("b"), () => fingerprints("a"), { severity: "critical" }],
  backlog_growing: [
    () => queue(200),
    () => queue(85),
    { to: "orders", evidence: { growthPerSecond: expect.closeTo(5, -0.3) } },
  ],
  starvation: [
    () => tenants((tenant) => tenant === "acme"),
    () => tenants(() => true),
    { evidence: { tenant: "acme" } },
  ],
  breaker_open: [() => planted(() => [OPEN]), () => planted(({ t }) => t < ONSET + 3000 && [OPEN]), { to: "payments" }],
  breaker_flapping: [
    () => planted(({ t }) => t % 10_000 < 5000 && [OPEN]),
    () => planted(() => [OPEN]),
    { evidence: { openings: 6 } },
  ],
  retry_while_open: [() => planted(() => [OPEN, OPEN, OPEN]), () => planted(() => [500, OPEN]), { to: "payments" }],
  bulkhead_saturated: [
    () => planted(() => occupied(9)),
    () => planted(() => occupied(7)),
    { evidence: { limit: 10, suggestedLimit: expect.closeTo(10 * 0.9 * 1.5, -0.6) } },
  ],
  fallback_overload: [
    () => planted(({ random }) => [OPEN, fallback(random.chance(0.5) ? 503 : 200)]),
    () => planted(() => [OPEN, fallback(200)]),
    { to: "backup" },
  ],
  error_shift: [
    () => traffic((at) => order(at, [at.random.chance(at.faulty ? 0.2 : 0.02) ? 500 : 200])),
    () => traffic((at) => order(at, [at.random.chance(at.faulty ? 0.16 : 0.1) ? 500 : 200])),
    { to: "payments", evidence: { error: "500" } },
  ],
  client_error_jump: [() => lookups(0.7), () => lookups(0.3), { evidence: { name: "GET /orders/:id", code: "404" } }],
};

test.each(FINDING_KINDS)("%s is found where it is planted", async (kind) => {
  const [fault, , expected] = CASES[kind];
  const found = (await diagnoseSpans(fault())).findings.filter((finding) => finding.kind === kind);
  expect(found).toMatchObject([expected]);
  expect(found[0].examples).not.toEqual([]);
});

test.each(FINDING_KINDS)("%s stays quiet at a near miss", async (kind) => {
  const { findings } = await diagnoseSpans(CASES[kind][1]());
  expect(findings.filter((finding) => finding.kind === kind)).toEqual([]);
});

test.each([1, 2, 3, 4, 5])("healthy traffic, a blip and a trickle raise nothing, seed %i", async (seed) => {
  const rare = (at) => order(at, at.random.chance(0.02) ? [503, 200] : [200]);
  const quiet = [
    traffic(rare, { seed }),
    planted(({ t }) => t < ONSET + 4000 && [500, 500, 500], { seed }),
    planted(() => [500, 500, 500], { seed, rateAt: () => 0.1 }),
  ];
  for (const spans of quiet) expect(await diagnoseSpans(spans)).toMatchObject({ findings: [], warnings: [] });
});

test("a finding has its start and end, whichever part of it the window holds", async () => {
  const spans = CASES.retry_storm[0]();
  const storm = async (...window) =>
    (await diagnoseSpans(spans, ...window)).findings.find(({ kind }) => kind === "retry_storm");
  const times = { startedAt: expect.closeTo(T0 + ONSET, -4.3), endedAt: expect.closeTo(T0 + RELIEF, -4.3) };
  expect(await storm({})).toMatchObject(times);
  expect(await storm({ from: T0 + 60_000, to: T0 + 65_000 })).toMatchObject(times);
  expect(await storm({ from: T0 + END - 5000 })).toBeUndefined();
  expect(await storm({}, T0 + 80_000)).toMatchObject({ endedAt: null });
});

test("a minute's storm keeps its times and its rates in a window of decades, and traffic that resumes is no surge", async () => {
  const earlier = traffic(healthy, { from: -86_400_000, to: -7_200_000, rateAt: () => 0.01 });
  const { findings } = await diagnoseSpans([
    ...healthy({ t: Date.UTC(1990, 0) - T0, id: "1990", random: new Random(1) }),
    ...earlier,
    ...CASES.retry_storm[0](),
  ]);
  expect(findings.filter(({ cause }) => cause === null)).toMatchObject([{ kind: "dependency_failing" }]);
  expect(findings.filter(({ kind }) => kind === "retry_storm")).toMatchObject([
    {
      startedAt: expect.closeTo(T0 + ONSET, -4.3),
      evidence: { demandPerSecond: expect.closeTo(10, -0.2) },
    },
  ]);
});

test("an error that begins early is attributed to the innermost layer", async () => {
  const spans = traffic(
    (at) => order(at, [{ how: at.faulty ? 500 : 200, beneath: calling(at.faulty ? [500, 500] : [200], at.random) }]),
    { from: ONSET - 6000, to: RELIEF },
  );
  expect((await diagnoseSpans(spans)).findings.filter(({ kind }) => kind === "error_shift")).toMatchObject([
    { to: "ledger" },
  ]);
});

test("a queue that fills in a moment is a backlog if it stays full, and a blip if it does not", async () => {
  const fullFor = async (ms) => {
    const spans = planted(({ t }) => [{ how: 200, serve: { "queue.depth": t < ONSET + ms ? 60 : 0 } }]);
    return (await diagnoseSpans(spans)).findings.filter(({ kind }) => kind === "backlog_growing");
  };
  expect([await fullFor(30_000), await fullFor(4000)]).toMatchObject([[{ evidence: { backlog: 60 } }], []]);
});

test("symptoms follow their cause", async () => {
  const [cause, ...symptoms] = (await diagnoseSpans(CASES.layered_retries[0]())).findings;
  expect(cause).toMatchObject({ kind: "dependency_failing", service: "ledger", cause: null });
  expect(symptoms.map((each) => [each.kind, each.cause]).sort()).toEqual([
    ["error_shift", cause.id],
    ["layered_retries", cause.id],
    ["retry_storm", cause.id],
  ]);
  for (const { startedAt } of symptoms) expect(startedAt).toBeGreaterThanOrEqual(cause.startedAt);
});

test("calls near their timeout are a warning before anything fails", async () => {
  const slow = (ms) => traffic((at) => order(at, [{ how: 200, ms, call: { "attempt.timeout_ms": 1000 } }]));
  expect(await diagnoseSpans(slow(850))).toMatchObject({ findings: [], warnings: [{ to: "payments" }] });
  expect((await diagnoseSpans(slow(750))).warnings).toEqual([]);
});

test("a forecast tells an overload from a backlog that is draining", async () => {
  const spans = queue(200);
  const [overload] = (await diagnoseSpans(spans, { to: T0 + 80_000 })).forecasts;
  expect(overload).toMatchObject({
    outlook: "overload",
    capacityPerSecond: 5,
    backlog: expect.closeTo(200, -1.3),
    mustShed: expect.closeTo(0.55, 1),
    oldestAgeMs: expect.closeTo(20_000, -3.5),
  });
  const sooner = traffic(({ t, id }) => {
    const start = t < ONSET ? t + 5 : Math.max(t + 5, 70_000 + (t - ONSET) / 2);
    return trace(
      checkout([t, t + 4], { "operation.id": id }, [publish([t + 1, t + 3], {}, [deliver([start, start + 40])])]),
    );
  });
  const [draining] = (await diagnoseSpans(sooner, { to: T0 + 85_000 })).forecasts;
  expect(draining).toMatchObject({ outlook: "spike", mustShed: 0, drainsInMs: expect.closeTo(15_000, -3.6) });
});
