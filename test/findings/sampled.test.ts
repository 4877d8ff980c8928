import { expect, test } from "vitest";
import { queryDiagnosis } from "../../lib/findings/findings";
import { querySummary } from "../../lib/queries/core/summary";
import { T0 } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";
import { ONSET, order, traffic } from "../support/traffic";

const TENTH = { $state: "ot=th:e666" };

async function diagnose(spans, selection = { estimated: true }) {
  const ledger = await TestLedger.open({ tuning: QUICK });
  ledger.now = T0 + 3_600_000;
  await ledger.take(spans);
  return {
    ...(await queryDiagnosis(ledger, selection, ledger.now)),
    summary: await querySummary(ledger.store, selection),
  };
}

/** One order in ten arrives, about every two seconds. The first `failures` after the onset fail. */
function failInTurn(failures) {
  let failed = 0;
  return traffic((at) => order(at, [at.t >= ONSET && failed++ < failures ? 503 : 200], TENTH), { rateAt: () => 0.5 });
}

test("seven failures out of seven, after none, are a finding, and its harm is the page's estimate", async () => {
  const { findings, incidents, summary } = await diagnose(failInTurn(7));
  expect(findings).toMatchObject([{ kind: "dependency_failing", service: "payments", harm: 70 }]);
  expect(incidents).toMatchObject([{ overall: { lost: 70 } }]);
  expect(summary.demand - summary.outcomes.useful).toBe(70);
  expect((await diagnose(failInTurn(7), {})).findings).toMatchObject([{ service: "payments", harm: 7 }]);
});

test("three failures are not a finding, although they stand for thirty", async () => {
  expect(await diagnose(failInTurn(3))).toMatchObject({ findings: [], incidents: [] });
});

test("errors that are all kept, beside a tenth of the rest, are not taken for a failing callee", async () => {
  const spans = traffic(
    (at) => (at.random.chance(0.04) ? order(at, [503]) : at.random.chance(0.1) ? order(at, [200], TENTH) : []),
    { rateAt: () => 100 },
  );
  expect((await diagnose(spans, {})).findings).toMatchObject([{ kind: "dependency_failing" }]);
  expect(await diagnose(spans)).toMatchObject({ findings: [], incidents: [] });
});
