import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { unpackBlock } from "../../lib/store/journal/blocks";
import { Connection } from "../../lib/store/sqlite/connection";
import { envelope } from "../support/envelope";
import { toJaeger, toZipkin } from "../support/formats";
import { toProtobuf } from "../support/ledger";
import { Product, run } from "../support/product";
import { SECRET_TEXTS, withoutMarks } from "../support/secrets";
import { client, T0, toRequest, trace } from "../support/spans";

const TEXTS = Object.values(SECRET_TEXTS).flat().map(withoutMarks);
/** Every made-up secret in those texts matches this pattern. */
const LEAK = /.{0,40}(?:fake|ann(?:@|%40)example|4111111111111111|378282246310005).{0,40}/gi;
const WINDOW = `from=${T0 - 60_000}&to=${T0 + 60_000}`;

const spansWithTextEverywhere = (text) =>
  trace(
    client(text, [0, 9], {
      note: text,
      dbPassword: "fake",
      $error: text,
      $events: [["exception", { "exception.message": text }]],
      $links: [{ note: text }],
      $resource: { "process.command_args": ["app", "--password", "fake"], note: text },
    }),
  );

test("no secret is in the data directory, an export or the log, whichever way it came", async () => {
  const product = await new Product().start();
  onTestFinished(() => product.stop());
  await product.send(toProtobuf(TEXTS.flatMap(spansWithTextEverywhere)));
  await product.send(toRequest(TEXTS.flatMap(spansWithTextEverywhere)));
  const spansWithNotes = () => TEXTS.flatMap((note) => trace(client("call", [0, 9], { note })));
  const refused = toRequest(trace(client("GET /?token=fake", [0, 9], { $service: "shop?token=fake" })));
  refused.resourceSpans[0].scopeSpans[0].spans[0].traceId = "not an id";
  const shown = [await (await product.send(refused)).text()];
  const deadLetters = TEXTS.map((text, at) =>
    envelope(text, { id: `m${at}`, body: text, headers: { note: text, dbPassword: "fake", "token=fake": "1" } }),
  );
  for (const [at, content] of [
    toJaeger(spansWithNotes()),
    toZipkin(spansWithNotes()),
    refused,
    deadLetters,
  ].entries()) {
    const file = join(product.scratch, `${at}.json`);
    writeFileSync(file, JSON.stringify(content));
    const { stdout, stderr } = await run(["import", file, "--data", product.data]);
    shown.push(stdout, stderr);
  }
  expect((await product.settled()).spans).toBe(4 * TEXTS.length);
  expect((await product.get("/api/dead-letters/1")).content.headers).toMatchObject({ dbPassword: "[secret]" });

  for (const path of [`/api/export?${WINDOW}&format=csv`, "/api/dead-letters/export"]) {
    const exported = await (await fetch(product.dashboard + path)).text();
    expect(exported.length).toBeGreaterThan(50 * TEXTS.length);
    shown.push(exported);
  }
  await product.kill();
  const files = readdirSync(product.data).map((name) => readFileSync(join(product.data, name), "latin1"));
  const blocks = new Connection(join(product.data, "journal.db"))
    .all("SELECT data FROM Block")
    .map(([data]) => unpackBlock({ data }).sparse.toString("latin1"));
  expect(blocks.join()).toContain("@tcp(db:3306)/shop");
  const leaks = [...files, ...blocks, ...shown, product.log].flatMap((text) => text.match(LEAK) ?? []);
  // These two ids are a Slack workspace and its channel, which are not secret.
  expect(leaks.filter((leak) => leak.replace(/[TB]0000FAKE/gi, "").match(LEAK))).toEqual([]);
}, 120_000);
