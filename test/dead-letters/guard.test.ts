import { expect, test } from "vitest";
import { choosePace, findReasonToStop } from "../../lib/dead-letters/replay/guard";

const LIMITS = { maxPerSecond: 100, canary: 5, silentSeconds: 30 };
const layer = (values) =>
  new Map([
    [
      "worker",
      {
        from: null,
        to: "worker",
        callee: "worker",
        attempts: 200,
        perSecond: 20,
        refused: 0,
        duplicateEffects: 0,
        slowMs: 40,
        capacity: null,
        ...values,
      },
    ],
  ]);
const ended = (died, all) => Array.from({ length: all }, (_, at) => at < died);
const buildInput = ({ usual, live, telemetryFault = null, ...outcomes }) => ({
  usual: layer(usual),
  live: layer(live),
  telemetryFault,
  outcomes: { done: 50, recentFailures: [], duplicated: 0, donePerSecond: 0, silentMs: 0, ...outcomes },
});

test.each([
  ["Live work slowed", { live: { slowMs: 300 } }, { live: { slowMs: 120 } }],
  ["Live work slowed", { live: { slowMs: 300, attempts: 10 } }, { live: { slowMs: 300, attempts: 9 } }],
  ["Refusals rose", { live: { refused: 30 } }, { usual: { refused: 25 }, live: { refused: 30 } }],
  [
    "duplicate effect appeared in live work",
    { live: { duplicateEffects: 1 } },
    { usual: { duplicateEffects: 2 }, live: { duplicateEffects: 3 } },
  ],
  ["duplicate effect appeared in 1 replayed", { duplicated: 1 }, {}],
  ["The canary failed", { done: 4, recentFailures: ended(1, 5) }, { done: 5, recentFailures: ended(1, 6) }],
  ["dying again", { recentFailures: ended(6, 100) }, { recentFailures: ended(5, 100) }],
  ["Telemetry went silent", { silentMs: 31_000 }, { silentMs: 29_000 }],
  ["do not show whether 2 replays", { silentMs: 31_000, unclear: 2 }, { silentMs: 29_000, unclear: 2 }],
  ["cannot be trusted", { telemetryFault: "the collector is refusing spans" }, {}],
])("it stops with “%s”, and not for a near miss", (reason, harm, nearMiss) => {
  expect([findReasonToStop(buildInput(harm), LIMITS), findReasonToStop(buildInput(nearMiss), LIMITS)]).toEqual([
    expect.stringContaining(reason),
    undefined,
  ]);
});

test.each([
  ["starts at the canary's size", {}, 5],
  ["doubles what has been seen to complete", { donePerSecond: 20 }, 40],
  ["stays under the cap", { donePerSecond: 90 }, 100],
  ["takes what live work leaves of the workers", { donePerSecond: 90, live: { capacity: 50, perSecond: 30 } }, 10],
  ["waits while live work needs them all", { live: { capacity: 50, perSecond: 45 } }, 0],
])("the pace %s", (_, given, perSecond) => {
  expect(choosePace(buildInput(given), LIMITS)).toBe(perSecond);
});
