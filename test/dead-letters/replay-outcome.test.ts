import { expect, test } from "vitest";
import { revise } from "../../lib/dead-letters/records";
import { makeBaseline } from "../../lib/dead-letters/replay/baseline";
import { judgeDeadLetters } from "../../lib/dead-letters/verdicts/judge";
import { reviewVerdicts } from "../../lib/dead-letters/verdicts/review";
import { envelope } from "../support/envelope";
import { COMPLETE, ghostOrder, refused } from "../support/ghost-order";
import { deliver, publish, server, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";

const ID = { "messaging.message.id": "m1" };
const SENT = 40_000;
const failure = (at, values) => deliver([at, at + 50], { ...ID, $error: true, ...values });
const success = (at, values) => deliver([at, at + 50], { ...ID, ...values });
const ELSEWHERE = { "messaging.destination.name": "order.created" };
const unnamed = (delivery) => ({ ...delivery, name: "process" });

/** The ledger has the deliveries `before` when the replay is sent, and receives the deliveries `after` later. */
async function replayAndJudge(before, after, diedAt = 150) {
  const spans = trace(
    server("POST /checkout", [0, 20], { "operation.id": "order-1" }, [publish([5, 10], ID, [...before, ...after])]),
  );
  const late = spans.splice(spans.length - after.length);
  const app = await (await TestApp.open()).take(spans);
  const { deadLetters } = app.store;
  await app.import(envelope("connection refused", { at: diedAt }));
  const [letter] = await deadLetters.letters([1]);
  const [{ around }] = await judgeDeadLetters(app, [letter], T0 + SENT);
  const sent = { state: "sent", replay: 1, at: T0 + SENT, duplicates: 0 };
  await deadLetters.write((writer) =>
    revise(writer, [1], () => ({
      sent: {
        ...sent,
        ...makeBaseline(
          letter,
          around.deliveries.map(({ span }) => span.fact),
          T0 + SENT,
        ),
      },
    })),
  );
  if (late.length > 0) await app.take(late);
  const [{ replayEnd = "unseen" }] = await reviewVerdicts(app, await deadLetters.letters([1]), app.now);
  return [replayEnd, (await deadLetters.letters([1]))[0].status];
}

test.each([
  ["done when the new delivery succeeds", [failure(100)], [success(SENT + 10)], "done"],
  ["not done by an earlier success", [failure(100), success(900)], [], "unseen"],
  ["not done by a success just before it", [failure(100), success(SENT - 200)], [], "unseen"],
  ["not done by an earlier success whose span comes late", [failure(100)], [success(SENT - 3000)], "unseen"],
  ["not failed by an earlier failure whose span comes late", [], [failure(100)], "unseen"],
  ["failed in spite of an earlier success", [failure(100), success(900)], [failure(SENT + 10)], "failed"],
  [
    "failed in spite of an earlier effect",
    [failure(100, { "attempt.effect": "committed" })],
    [failure(SENT + 10)],
    "failed",
  ],
  [
    "done when its spans do not name the queue",
    [unnamed(failure(100, ELSEWHERE))],
    [unnamed(success(SENT + 10, ELSEWHERE))],
    "done",
  ],
])("a replay is %s", async (_, before, after, outcome) => {
  expect(await replayAndJudge(before, after)).toEqual([outcome, outcome === "done" ? "resolved" : "unclaimed"]);
});

test("a replay is done by a consumer whose clock is 20 seconds behind", async () => {
  expect(await replayAndJudge([failure(100)], [success(SENT - 19_990)], 20_150)).toEqual(["done", "resolved"]);
});

test("a message that died again after a replay is not safe until a span shows that delivery", async () => {
  const judge = async (deliveries) => {
    const app = await (await TestApp.open(COMPLETE)).take(ghostOrder(deliveries));
    await app.import(envelope("connection refused", { at: 300 }));
    const sent = { state: "sent", replay: 1, at: T0 + SENT, duplicates: 0 };
    await app.store.deadLetters.write((writer) => revise(writer, [1], () => ({ sent })));
    await app.import(envelope("connection refused", { at: SENT + 300 }));
    const { deadLetter, effect } = await app.ask("show", { id: 2 });
    return [deadLetter.verdict, effect.evidence];
  };
  expect(await judge([refused()])).toEqual(["unknown", expect.stringContaining("died again after a replay")]);
  expect((await judge([refused(), refused(SENT + 100)]))[0]).toBe("safe");
});
