// Version 0.5.0 wrote this store. It judged its five dead letters safe, expired, already done, safe and safe,
// after the causes of the second and the last had been marked fixed.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, inject, test } from "vitest";
import { reviewVerdicts } from "../../lib/dead-letters/verdicts/review";
import { COMPLETE } from "../support/ghost-order";
import { scratchDirectory } from "../support/product";
import { TestApp } from "../support/test-app";

const FIXTURE = "test/dead-letters/judged-by-0.5.0";

async function open() {
  const directory = scratchDirectory();
  for (const name of readdirSync(FIXTURE))
    writeFileSync(join(directory, name.slice(0, -3)), gunzipSync(readFileSync(join(FIXTURE, name))));
  const app = await TestApp.open(COMPLETE, { directory });
  await app.settle();
  return app;
}

describe.skipIf(inject("postgres"))("dead letters that an earlier version judged", () => {
  test("get the current verdicts, and keep their causes and the marks on those causes", async () => {
    const app = await open();
    const before = await app.all();
    expect(before.map(({ verdict }) => verdict)).toEqual(["safe", "expired", "already_done", "safe", "safe"]);
    const judgements = await reviewVerdicts(app, await app.store.deadLetters.letters([1, 2, 3, 4, 5]), app.now);
    const after = await app.all();
    expect(after.map(({ verdict }) => verdict)).toEqual([
      "will_fail_again",
      "safe",
      "unknown",
      "effect_uncertain",
      "safe",
    ]);
    expect(after.map(({ causeId }) => causeId)).toEqual(before.map(({ causeId }) => causeId));
    expect(judgements.map(({ cause }) => cause.fixed?.actor)).toEqual([undefined, "ana", undefined, undefined, "ana"]);
  });

  test("are not resolved as already done just because that version said so", async () => {
    const app = await open();
    const resolving = { action: "resolve", filter: { verdict: "already_done" }, actor: "ana" };
    expect(await app.ask("act", resolving)).toEqual({ changed: 0, unchanged: 1 });
  });
});
