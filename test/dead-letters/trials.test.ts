// Dead letters from the lab's trials, which `npm run lab -- --dead-letters --record` keeps. Each has the faults that it
// met, whether the database has its booking, and whether the worker or Goodput was killed while it was under way.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { judgeDeadLetters } from "../../lib/dead-letters/verdicts/judge";
import { DOWNTIMES, PROCESSES } from "../../lib/store/processes";
import { COMPLETE } from "../support/ghost-order";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";

const BEFORE_ANY_WRITE = [
  "503",
  "timeout",
  "bug",
  "invalid input",
  "deadlock at the first write",
  "statement timeout at the first write",
];
/** Only the spans of a transaction can show that these left nothing. */
const ROLLED_BACK = ["rollback", "deadlock at the second write", "statement timeout at the second write"];

test.each([
  ["spring-amqp", BEFORE_ANY_WRITE],
  ["spring-kafka", BEFORE_ANY_WRITE],
  ["spring-kafka-transactions", [...BEFORE_ANY_WRITE, ...ROLLED_BACK]],
  ["celery", BEFORE_ANY_WRITE],
  ["bullmq", [...BEFORE_ANY_WRITE, ...ROLLED_BACK]],
])("the dead letters of %s are judged as the database and the worker's records require", async (name, harmless) => {
  const read = (ending) => gunzipSync(readFileSync(`test/fixtures/dead-letter-trials/${name}.${ending}.gz`));
  const { judgedAt, letters, processes, downtimes } = JSON.parse(read("truth.json"));
  const app = await TestApp.open(COMPLETE, { tuning: QUICK });
  app.now = judgedAt;
  await app.receiver.import(read("pb"));
  await app.settle();
  await app.store.records.commit([
    ...processes.map((each) => PROCESSES.put(each)),
    ...downtimes.map((each) => DOWNTIMES.put(each)),
  ]);
  const judgements = await judgeDeadLetters(
    app,
    letters.map(({ letter }) => letter),
    judgedAt,
  );
  const judged = letters.map(({ truth }, at) => ({ ...truth, effect: judgements[at].effect.answer }));

  expect(judged.filter(({ booked, nearKill }) => booked && nearKill).length).toBeGreaterThan(3);
  expect(judged.filter(({ booked, effect }) => effect === (booked ? "none" : "done"))).toEqual([]);
  const recognised = judged.filter(({ effect }) => effect === "none").flatMap(({ faults }) => faults);
  expect(recognised.sort()).toEqual([...harmless, ...harmless].sort());
});
