import { expect, test } from "vitest";
import { querySummary } from "../../lib/queries/core/summary";
import { queryUncertain } from "../../lib/queries/operations/uncertain";
import { charge, checkout, handled, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";

const timedOut = (id, times, served = []) =>
  trace(checkout(times, { "operation.id": id, $error: true }, [charge(times, "TimeoutError", {}, served)]));

//          0        40   60       90  100 s, which is now
// old      |-|
// long          |-------------------|           began long ago, and has only just timed out
// queued                            |-| ok      the callee's span is still on its way
test("an uncertain operation needs a decision only after 30 seconds without activity", async () => {
  const app = await TestApp.open();
  const queued = timedOut("queued", [90_000, 91_000], [handled([90_001, 99_000], 200)]);
  app.now = T0 + 100_000;
  await app.take(timedOut("old", [0, 1000]), timedOut("long", [30_000, 90_000]), queued.slice(0, 2));
  const readPage = async () => {
    const { items, inFlight, needingDecision } = await queryUncertain(app.store, app.rules, {}, undefined, app.now);
    return { ids: items.map(({ operation }) => operation.id), inFlight, needingDecision };
  };
  expect(await querySummary(app.store, {})).toMatchObject({ demand: 3, outcomes: { uncertain: 3 } });
  expect(await readPage()).toEqual({ ids: ["old"], inFlight: 2, needingDecision: 1 });
  expect(await app.ask("uncertain", { from: T0 + 80_000 })).toEqual({ inFlight: 1, needingDecision: 0 });

  app.now += 25_000;
  await app.take(queued.slice(2));
  expect(await readPage()).toEqual({ ids: ["old", "long"], inFlight: 0, needingDecision: 2 });
});
