import { expect, test } from "vitest";
import { queryDiagnosis } from "../../lib/findings/findings";
import { charge, ending, handled, query, server, T0, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";
import { healthy, ONSET, order, planted, RELIEF, traffic } from "../support/traffic";

async function diagnoseSpans(spans) {
  const ledger = await TestLedger.open({ tuning: QUICK });
  ledger.now = T0 + 3_600_000;
  return (await queryDiagnosis(await ledger.take(spans), {}, ledger.now)).findings;
}

const listCauses = async (spans) => (await diagnoseSpans(spans)).filter(({ cause }) => cause === null);
const findKind = async (spans, kind) => (await diagnoseSpans(spans)).find((finding) => finding.kind === kind);

/** A request that calls three services in turn. `delay` gives the time on the way to each of them. */
const fanOut = (delay) =>
  traffic((at) => {
    let t = at.t + 1;
    const calls = ["cart", "stock", "tax"].map((name) => {
      const [start, arrived] = [t, t + 2 + (at.faulty ? delay(name) : 0)];
      t = arrived + 12;
      return charge([start, arrived + 11], 200, { "peer.service": name }, [
        handled([arrived, arrived + 10], 200, { $service: name }),
      ]);
    });
    return trace(server("GET /", [at.t, t], ending(200), calls));
  });

test("time on the way to one callee points to that callee", async () => {
  expect(await listCauses(fanOut((name) => (name === "stock" ? 300 : 0)))).toMatchObject([
    { kind: "dependency_slow", service: "stock", evidence: { place: "network" } },
  ]);
});

test("time on the way to every callee points to the caller", async () => {
  expect(await listCauses(fanOut(() => 100))).toMatchObject([
    { kind: "dependency_slow", service: "shop", evidence: { place: "caller" } },
  ]);
});

test("the pauses between retries are not the caller's own slowness", async () => {
  const spans = traffic(({ t, faulty }) => {
    const calls = faulty
      ? [charge([t + 1, t + 5], 500), charge([t + 900, t + 905], 200)]
      : [charge([t + 1, t + 5], 200)];
    return trace(server("POST /checkout", [t, calls.at(-1).times[1] + 1], ending(200), calls));
  });
  expect((await diagnoseSpans(spans)).map(({ kind }) => kind)).not.toContain("dependency_slow");
});

test("one stall is not a slowdown", async () => {
  expect(await diagnoseSpans(planted(({ t }) => t < ONSET + 3000 && [{ how: 200, ms: 4000 }]))).toEqual([]);
});

test("a slow callee and its later outage are two incidents", async () => {
  const spans = traffic((at) =>
    order(at, [at.t > 90_000 ? "ECONNREFUSED" : { how: 200, ms: at.t > 30_000 && at.t < 60_000 ? 2000 : 20 }]),
  );
  expect(await listCauses(spans)).toMatchObject([
    {
      kind: "dependency_failing",
      service: "payments",
      action: expect.stringMatching(/^shop cannot connect to payments/),
    },
    { kind: "dependency_slow", service: "payments" },
  ]);
});

test("a callee that has failed since the data began has no usual share", async () => {
  expect(await listCauses(traffic((at) => order(at, [500])))).toMatchObject([
    { kind: "dependency_failing", evidence: { share: 1, usualShare: null } },
  ]);
});

test("the failures of several replicas are one finding, and a failover is what saved the calls", async () => {
  const spans = traffic((at) => {
    const ask = (host, how) => ({ how, call: { "peer.service": undefined, "url.full": `http://${host}/charge` } });
    return order(
      at,
      at.faulty ? [ask("10.0.0.1", 503), ask("10.0.0.2", 200)] : [ask(at.random.pick(["10.0.0.1", "10.0.0.2"]), 200)],
    );
  });
  const findings = await diagnoseSpans(spans);
  expect(findings[0]).toMatchObject({
    kind: "dependency_failing",
    service: "payments",
    to: "10.0.0.1:80",
    harm: 0,
    evidence: { savedShare: 1, share: expect.closeTo(0.5, 1) },
  });
  expect(findings.map(({ kind }) => kind)).not.toContain("retry_storm");
});

test("a retry budget is advised only where it would help", async () => {
  const advise = async (plan) => (await findKind(planted(plan), "retry_storm")).action;
  expect(await advise(() => [503, 503, 503])).toMatch(/^Restore payments first/);
  expect(await advise(() => [503, 200])).toMatch(/^The retries save 100%/);
  expect(await advise(({ random }) => random.chance(0.6) && [503, 503, 503])).toMatch(/retry budget of 10%/);
});

test("the cause's title keeps the trigger apart from the retries", async () => {
  const [{ title }] = await listCauses(planted(() => [503, 503, 503]));
  expect(title).toMatch(
    /^payments is failing: .* mostly with 503; retries at shop made (?:3\.00|2\.9\d)× the load and saved 0% of the retried calls$/,
  );
});

test("demand that rises after the harm began is a symptom, and is not called new", async () => {
  const request = (t, fails) =>
    trace(server("POST /checkout", [t, t + 9], ending(fails ? 500 : 200), [query([t + 1, t + 8], { $error: fails })]));
  const spans = traffic(({ t, faulty }) =>
    [0, ...(faulty && t > ONSET + 20_000 ? [20, 40] : [])].flatMap((later) => request(t + later, faulty)),
  );
  const findings = await diagnoseSpans(spans);
  expect(findings[0]).toMatchObject({ kind: "dependency_failing", service: "postgresql" });
  expect(findings.find(({ kind }) => kind === "demand_surge")).toMatchObject({
    cause: findings[0].id,
    action: expect.stringMatching(/^These operations have no id/),
  });
});

test("a surge that harmed nobody does not explain a later outage", async () => {
  const spans = traffic((at) => (at.t > RELIEF + 2000 ? order(at, [500]) : healthy(at)), {
    rateAt: (faulty) => (faulty ? 30 : 10),
  });
  expect((await listCauses(spans)).map(({ kind }) => kind)).toEqual(["dependency_failing", "demand_surge"]);
});

test("two outages with a calm time between them are two findings", async () => {
  const isDown = (t) => (t > 25_000 && t < 55_000) || (t > 78_000 && t < 108_000);
  const causes = await listCauses(traffic((at) => order(at, [isDown(at.t) ? 500 : 200])));
  expect(causes.map(({ evidence }) => evidence.share)).toEqual([expect.closeTo(1, 1), expect.closeTo(1, 1)]);
});

test("a database whose calls stop while its caller stalls seems to be down", async () => {
  const build = (keepsCalling) =>
    traffic(({ t, faulty, random }) => {
      if (random.chance(0.3)) return trace(server("POST /pay", [t, t + 9], ending(200), [charge([t + 1, t + 8], 200)]));
      const calls = !faulty || keepsCalling ? [query([t + 1, t + 4])] : [];
      return trace(
        server("GET /cart", [t, t + (faulty ? 5000 : 5)], ending(faulty && !keepsCalling ? 504 : 200), calls),
      );
    });
  expect(await listCauses(build(false))).toMatchObject([
    { kind: "dependency_failing", service: "postgresql", title: expect.stringContaining("seems to be down") },
  ]);
  expect(await listCauses(build(true))).toMatchObject([{ kind: "dependency_slow", service: "shop" }]);
});

test("a mild slowdown is a finding only if it outlasts a warm-up", async () => {
  const warmUp = (until) => traffic((at) => order(at, [{ how: 200, ms: at.t > ONSET && at.t < until ? 130 : 50 }]));
  expect(await diagnoseSpans(warmUp(ONSET + 25_000))).toEqual([]);
  expect(await listCauses(warmUp(ONSET + 75_000))).toMatchObject([{ kind: "dependency_slow" }]);
});

test("a quick route may be many times slower for a short time after a deploy, but not otherwise", async () => {
  const slowDown = (until, next) =>
    traffic((at) => {
      const serve = { $resource: { "service.version": at.t > ONSET ? next : "1.0" } };
      return order(at, [{ how: 200, ms: at.t > ONSET && at.t < until ? 130 : 5, serve }]);
    });
  expect(await diagnoseSpans(slowDown(ONSET + 25_000, "1.1"))).toEqual([]);
  expect(await listCauses(slowDown(ONSET + 25_000, "1.0"))).toMatchObject([{ kind: "dependency_slow" }]);
  expect(await listCauses(slowDown(ONSET + 75_000, "1.1"))).toMatchObject([{ kind: "dependency_slow" }]);
});

test("a timeout is not too tight if some of the callee's answers slowed down to it", async () => {
  const spans = planted(({ random }) => {
    if (!random.chance(0.3)) return false;
    const ms = 800 + 400 * random.next();
    return ms < 1000 ? [{ how: 200, ms }] : [{ how: "ETIMEDOUT", ms: 1000, served: ms }];
  });
  const findings = await diagnoseSpans(spans);
  expect(findings[0]).toMatchObject({ kind: "dependency_slow", service: "payments", cause: null });
  expect(findings.map(({ kind }) => kind)).not.toContain("timeout_too_tight");
});

test("a callee's route that was always slow hides none of the slowed operations, and adds none", async () => {
  let slowed = 0;
  const spans = traffic((at) => {
    if (at.random.chance(0.2)) return order(at, [{ how: 200, ms: 1000 }]);
    const isSlowed = at.faulty && at.random.chance(0.8);
    if (isSlowed) slowed++;
    return order(at, [{ how: 200, ms: isSlowed ? 700 : 20 }]);
  });
  expect((await findKind(spans, "dependency_slow")).harm / slowed).toBeCloseTo(1, 1);
});

test("one slowed route is found in a service whose other routes were always slower", async () => {
  const spans = traffic(({ t, faulty, random }) => {
    const isCheckout = random.chance(0.15);
    const ms = isCheckout ? (faulty ? 200 : 20) + 10 * random.next() : 300 + 900 * random.next();
    const call = charge([t + 1, t + ms + 3], 200, {}, [handled([t + 2, t + ms + 2], 200, { $service: "payments" })]);
    return trace(server(isCheckout ? "POST /checkout" : "GET /report", [t, t + ms + 4], ending(200), [call]));
  });
  expect(await listCauses(spans)).toMatchObject([
    { kind: "dependency_slow", service: "payments", title: expect.stringMatching(/^For POST \/checkout, /) },
  ]);
});

test("a callee that gets a call every second is seen to fail after 15 good calls", async () => {
  const spans = traffic((at) => order(at, [at.faulty && at.random.chance(0.6) ? 500 : 200]), {
    rateAt: () => 1,
    from: ONSET - 15_000,
    to: ONSET + 20_000,
  });
  expect(await listCauses(spans)).toMatchObject([{ kind: "dependency_failing", service: "payments" }]);
});

test("connections that are lost at any moment are not a timeout that is too tight", async () => {
  const spans = traffic((at) => {
    const ms = 20 + 200 * at.random.next();
    return order(at, [
      at.faulty && at.random.chance(0.2) ? { how: "ECONNRESET", ms, served: ms - 1 } : { how: 200, ms },
    ]);
  });
  const findings = await diagnoseSpans(spans);
  expect(findings.map(({ kind }) => kind)).not.toContain("timeout_too_tight");
  expect(findings[0]).toMatchObject({ kind: "dependency_failing", service: "payments" });
});

test("a callee fails if its client has to send a request again that the callee had answered", async () => {
  const spans = traffic(({ t, faulty, random }) => {
    const starts = faulty && random.chance(0.5) ? [t + 2, t + 22] : [t + 2];
    const answers = starts.map((start) => handled([start, start + 10], 200, { $service: "payments" }));
    const end = starts.at(-1) + 12;
    return trace(server("POST /checkout", [t, end + 1], ending(200), [charge([t + 1, end], 200, {}, answers)]));
  });
  expect((await listCauses(spans))[0]).toMatchObject({ kind: "dependency_failing", service: "payments" });
});
