// test/fixtures has a small store of each released format, with the answers that it gave. None may ever be remade.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, inject, test } from "vitest";
import { Desk } from "../support/desk";
import { scratchDirectory } from "../support/product";
import { storedAnswers } from "../support/stored-answers";

const fixtures = readdirSync("test/fixtures").filter(
  (name) => name.endsWith("-postgres") === Boolean(inject("postgres")),
);

test.each(fixtures)("a store of %s opens whole", async (format) => {
  const [fixture, directory] = [join("test/fixtures", format), scratchDirectory()];
  for (const name of readdirSync(fixture).filter((each) => each.includes(".db")))
    writeFileSync(join(directory, name.slice(0, -3)), gunzipSync(readFileSync(join(fixture, name))));
  const { now, answers } = JSON.parse(gunzipSync(readFileSync(join(fixture, "answers.json.gz"))));
  const dump = inject("postgres") && gunzipSync(readFileSync(join(fixture, "dump.sql.gz"))).toString();
  const desk = Object.assign(await Desk.open({}, { directory, dump }), { now });
  for (const open of [() => desk.restart(), () => desk.rebuild()]) {
    await open();
    await desk.settle();
    expect(await storedAnswers(desk)).toMatchObject(answers);
  }
});
