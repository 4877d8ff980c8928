import { expect, onTestFinished, test } from "vitest";
import { runScenario } from "../../demo/run";
import { SCENARIOS } from "../../demo/scenarios";
import { Product } from "../support/product";

/** For each scenario, a test of the summary that shows that the intended fault really happened. */
const SYMPTOMS = {
  healthy: ({ amplification }) => amplification < 1.2,
  layered: ({ amplification }) => amplification > 2,
  metastable: ({ outcomes }) => outcomes.late > 50,
  protected: ({ amplification, attemptOutcomes }) => amplification < 1.3 && attemptOutcomes.rejected > 0,
  "lost-acks": ({ duplicateEffects }) => duplicateEffects > 0,
  expiry: ({ outcomes }) => outcomes.expired > 0,
};

test.each(Object.keys(SCENARIOS))("the ledger agrees with what the %s scenario counted itself", async (name) => {
  const product = await new Product().start();
  onTestFinished(() => product.stop());
  const scenario = { ...SCENARIOS[name], fault: { from: 0.3, to: name === "expiry" ? 6 : 3 } };
  const truth = await runScenario(scenario, product.otlpHttp, AbortSignal.timeout(3000));
  await product.settled();

  const summary = await product.get("/api/summary");
  expect(summary).toMatchObject({
    demand: truth.demand,
    inferred: 0,
    attempts: truth.attempts,
    duplicateEffects: truth.duplicateEffects,
    outcomes: { useful: truth.useful },
    attemptOutcomes: { rejected: truth.refused, expired: truth.dropped },
  });
  expect(summary).toSatisfy(SYMPTOMS[name]);
});
