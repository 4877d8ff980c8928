import { readdirSync } from "node:fs";
import { expect, inject, test } from "vitest";
import { operationKey } from "../../lib/ledger/operation-key";
import { operation } from "../../lib/queries/operation";
import { summary } from "../../lib/queries/summary";
import { answersIn, fixtureFile, unpackFixture } from "../support/fixtures";
import { scratchDirectory } from "../support/product";
import { DAY, listed, Retained, withFakedDate } from "../support/retained";
import { T0 } from "../support/spans";
import { storedAnswers } from "../support/stored-answers";

withFakedDate();

const fixtures = readdirSync("test/fixtures").filter(
  (name) => name.endsWith("-postgres") === Boolean(inject("postgres")),
);

async function open(format, rules = {}) {
  const directory = unpackFixture(format, scratchDirectory());
  const dump = inject("postgres") && fixtureFile(format, "dump.sql.gz").toString();
  return (await Retained.open({}, { directory, dump, ...rules })).at(answersIn(format).now);
}

test.each(fixtures)("a store of %s opens whole", async (format) => {
  const books = await open(format);
  for (const reopen of [() => books.restart(), () => books.rebuild()]) {
    await reopen();
    await books.settle();
    expect(await storedAnswers(books)).toMatchObject(answersIn(format).answers);
  }
});

// These hold an uncertain operation whose id is "undefined", which a later edition of the rules takes for no id.
test.each(fixtures.filter((name) => name.includes("sealed")))(
  "the sealed totals of %s outlast a later edition and a new mapping at once",
  async (format) => {
    const books = await open(format, { mapping: { "operation.id": ["peer.service"] } });
    const { answers } = answersIn(format);
    await books.at(books.now + DAY).retain();
    await books.restart({});
    await books.settle();
    expect(await storedAnswers(books)).toMatchObject(answers);
    expect((await operation(books.store, books.rules, { id: "undefined" }, books.now)).attempts).toHaveLength(3);

    const key = operationKey("explicit", null, null, "undefined");
    await books.store.journal.resolve({ key, outcome: "failed", at: books.now * 1000, actor: "ana", note: "" });
    await books.at(T0 + 30 * DAY).retain();
    await books.at(T0 + 31 * DAY).retain();
    const { demand, attempts, outcomes } = answers.summary;
    expect(await summary(books.store, {})).toMatchObject({
      demand,
      attempts,
      outcomes: { uncertain: outcomes.uncertain - 1 },
    });
    expect(await listed(books)).toEqual(["dead", "op0", "op18", "op7"]);
  },
);
