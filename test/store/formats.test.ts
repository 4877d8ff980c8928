import { readdirSync } from "node:fs";
import { expect, inject, test } from "vitest";
import { operationKey } from "../../lib/ledger/assembly/operation-key";
import { querySummary } from "../../lib/queries/core/summary";
import { queryOperation } from "../../lib/queries/operations/detail";
import { queryOperations } from "../../lib/queries/operations/list";
import { fixtureAnswers, fixtureFile, unpackFixture } from "../support/fixtures";
import { scratchDirectory } from "../support/product";
import { readCurrentAnswers } from "../support/recounts";
import { DAY, listOperationIds, RetentionTestApp, withFakedDate } from "../support/retained";
import { T0 } from "../support/spans";
import { collectStoredAnswers } from "../support/stored-answers";

withFakedDate();

const fixtures = readdirSync("test/fixtures").filter(
  (name) => name.startsWith("format-") && name.endsWith("-postgres") === Boolean(inject("postgres")),
);

async function open(format, rules = {}) {
  const directory = unpackFixture(format, scratchDirectory());
  const dump = inject("postgres") && fixtureFile(format, "dump.sql.gz").toString();
  return (await RetentionTestApp.open({}, { directory, dump, ...rules })).at(fixtureAnswers(format).now);
}

test.each(fixtures)("a store of %s opens whole", async (format) => {
  const ledger = await open(format);
  for (const reopen of [() => ledger.restart(), () => ledger.rebuild()]) {
    await reopen();
    await ledger.settle();
    expect(await collectStoredAnswers(ledger)).toMatchObject(readCurrentAnswers(format));
  }
});

test("the operations of an earlier release that are no longer demand are kept as background work", async () => {
  const [format, expected] = inject("postgres")
    ? [
        "format-7-postgres",
        ["65 failed 4.286", "cd useful 3.128", "98 useful 341.616", "8f failed 91.746", "b9 failed 1919.524"],
      ]
    : ["format-1", ["0b failed 49.399", "34 useful 0.602", "95 failed 300.341"]];
  const ledger = await open(format);
  await ledger.settle();
  const { operations } = await queryOperations(ledger.store, {}, { background: "database", limit: 10 }, ledger.now);
  expect(operations.map(({ id, outcome, workMs }) => `${id.slice(-2)} ${outcome} ${workMs}`)).toEqual(expected);
});

// These fixtures hold an uncertain operation whose id is "undefined". A later edition of the rules treats that text as
// no id.
test.each(fixtures.filter((name) => name.includes("sealed")))(
  "the sealed totals of %s outlast a later edition and a new mapping at once",
  async (format) => {
    const ledger = await open(format, { mapping: { "operation.id": ["peer.service"] } });
    const { answers } = fixtureAnswers(format);
    await ledger.at(ledger.now + DAY).retain();
    await ledger.restart({});
    await ledger.settle();
    expect(await collectStoredAnswers(ledger)).toMatchObject(answers);
    expect((await queryOperation(ledger.store, ledger.rules, { id: "undefined" }, ledger.now)).attempts).toHaveLength(
      3,
    );

    const key = operationKey("explicit", null, null, "undefined");
    await ledger.store.journal.resolve({ key, outcome: "failed", at: ledger.now * 1000, actor: "ana", note: "" });
    await ledger.at(T0 + 30 * DAY).retain();
    await ledger.at(T0 + 31 * DAY).retain();
    const { demand, attempts, outcomes } = answers.summary;
    expect(await querySummary(ledger.store, {})).toMatchObject({
      demand,
      attempts,
      outcomes: { uncertain: outcomes.uncertain - 1 },
    });
    expect(await listOperationIds(ledger)).toEqual(["dead", "op0", "op18", "op7"]);
  },
);
