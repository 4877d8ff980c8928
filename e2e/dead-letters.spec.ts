import { setTimeout } from "node:timers/promises";
import { envelope } from "../test/support/envelope";
import { lacksProgram, startRabbitMq } from "../test/support/servers";
import { Shop } from "../test/support/shop";
import { expect, findPageProblems, test } from "./fixtures";

const makeIds = (prefix, count) => Array.from({ length: count }, (_, at) => `${prefix}-${at}`);
/** Each row has an id prefix, a number of orders, how the carrier fails them, and any other fields of the order. */
const BACKLOG = [
  ["refused", 120, "ECONNREFUSED"],
  ["lost", 5, "lost answer"],
  ["hung", 4, "TimeoutError"],
  ["missing", 3, 404],
  ["stale", 2, "ECONNREFUSED", { deadline: 1e12 }],
  ["broken", 1, "NullPointerException"],
];

/** Presses a button, fills in the dialog that opens, and confirms it. */
async function confirm(page, label, fields = {}) {
  await page.getByRole("button", { name: label, exact: true }).click();
  const dialog = page.getByRole("dialog");
  for (const [name, value] of Object.entries({ "Your name": "ana", ...fields }))
    await dialog.getByLabel(name).fill(value);
  await dialog.getByRole("button", { name: label, exact: true }).click();
  await expect(dialog).toBeHidden();
}

test("a mixed backlog is audited and its safe part replayed, stopping while the consumer is slow", async ({
  page,
  product,
}) => {
  test.skip(lacksProgram("rabbitmq-server"));
  test.setTimeout(240_000);
  const rabbit = await startRabbitMq();
  const shop = new Shop("shipments");
  const source = { type: "rabbitmq", url: rabbit.url, queue: shop.dlq, pollSeconds: 0.5, replay: { maxPerSecond: 15 } };
  await product.start({ sources: { default: "complete" }, deadLetters: { sources: [source] } });
  await shop.open(rabbit.url, product, "quorum");
  const live = [];
  const customers = setInterval(() => shop.order(live[live.push(`live-${live.length}`) - 1]), 100);
  const heading = page.getByRole("heading", { level: 1 });
  try {
    shop.carrier = (id) => BACKLOG.find(([prefix]) => id.startsWith(prefix))?.[2] ?? "ok";
    for (const [prefix, count, , extra] of BACKLOG) for (const id of makeIds(prefix, count)) shop.order(id, extra);
    await expect.poll(() => shop.depth()).toBe(135);
    shop.carrier = () => "ok";
    await expect.poll(async () => (await product.get("/api/dead-letters/summary")).queues[0].source.depth).toBe(135);

    await page.goto(`${product.dashboard}/dead-letters`);
    await expect(heading).toHaveText("135 dead letters are waiting unread.");
    await confirm(page, "Take custody");
    await expect(async () => {
      await page.getByRole("button", { name: "Refresh" }).click();
      await expect(page.getByRole("region", { name: "Verdicts" })).toHaveText(
        /^120safe5already done4effect uncertain2expired3will fail again1unknown$/,
        { timeout: 1000 },
      );
    }).toPass();
    expect(await findPageProblems(page)).toEqual([]);

    await page.getByRole("link", { name: "5 already done" }).click();
    await expect(page.getByText("With all 5 dead letters")).toBeVisible();
    await page
      .getByRole("link", { name: /^#\d+$/ })
      .first()
      .click();
    await expect(page.getByRole("region", { name: "Did an earlier try take effect?" })).toContainText(
      "committed its effect",
    );
    await expect(page.getByRole("region", { name: "Message" })).toContainText('"email":"[email]"');
    expect(await findPageProblems(page)).toEqual([]);
    await page.getByRole("link", { name: /^lost-/ }).click();
    await expect(page.getByRole("region", { name: "Dead letters" })).toContainText("already done");

    await page.goto(`${product.dashboard}/dead-letters?verdict=already_done`);
    await confirm(page, "Resolve");
    await page.goto(`${product.dashboard}/dead-letters`);
    await confirm(page, "Plan a replay");
    await expect(heading).toHaveText("Replay 1 will send 120 messages to shipments");
    await page.getByRole("button", { name: "Dry run" }).click();
    await expect(page.getByText("it would now send 120 messages")).toBeVisible();

    await page.getByRole("button", { name: "Start" }).click();
    await expect(heading).toHaveText(/is running: \d\d of 120/);
    shop.workMs = 400;
    await expect(page.getByText(/Live work slowed at .*worker/)).toBeVisible();
    await expect(heading).toContainText("stopped itself");
    expect(await findPageProblems(page)).toEqual([]);
    shop.workMs = 0;
    await setTimeout(1000);
    const countReplayed = () => shop.shipped.filter((id) => id.startsWith("refused")).length;
    const whenStopped = countReplayed();
    await setTimeout(1000);
    expect([countReplayed(), whenStopped < 120]).toEqual([whenStopped, true]);

    await page.getByRole("button", { name: "Resume" }).click();
    await expect(heading).toHaveText("Replay 1 has finished: 120 of 120 done", { timeout: 60_000 });
    clearInterval(customers);
    await expect
      .poll(() => shop.shipped.toSorted())
      .toEqual([...makeIds("refused", 120), ...makeIds("lost", 5), ...live].sort());
    expect((await product.get("/api/summary")).duplicateEffects).toBe(0);

    await page.goto(`${product.dashboard}/dead-letters`);
    await expect(heading).toContainText("10 dead letters are open");
    await confirm(page, "Return to the broker");
    await expect.poll(() => shop.depth()).toBe(10);
  } finally {
    clearInterval(customers);
    await shop.close();
    await rabbit.stop();
  }
});

test("a plan shows its verdicts, and a replay that vanishes is sent again and then returned", async ({
  page,
  product,
}) => {
  test.skip(lacksProgram("rabbitmq-server"));
  test.setTimeout(120_000);
  const rabbit = await startRabbitMq();
  const shop = new Shop("shipments");
  const source = { type: "rabbitmq", url: rabbit.url, queue: shop.dlq, pollSeconds: 0.5, replay: { canary: 1 } };
  await product.start({ deadLetters: { deduplicating: shop.queue, sources: [source] } });
  await shop.open(rabbit.url, product, "classic", true);
  const heading = page.getByRole("heading", { level: 1 });
  const notDone = page.getByRole("region", { name: "Not done" });
  const readSummary = () => product.get("/api/dead-letters/summary");
  try {
    shop.carrier = (id) => (id.startsWith("lost") ? "lost answer" : "ECONNREFUSED");
    for (const id of [...makeIds("lost", 3), ...makeIds("refused", 2)]) shop.order(id);
    await expect.poll(readSummary, { timeout: 30_000 }).toMatchObject({ verdicts: { already_done: 3, safe: 2 } });
    shop.carrier = () => 503;
    await shop.channel.unbindQueue(shop.dlq, shop.dlx, "order.*");

    await page.goto(`${product.dashboard}/dead-letters`);
    await page.getByRole("button", { name: "Plan a replay" }).click();
    await page.getByLabel("Also send those that are not safe").check();
    await page.getByLabel("Why that is all right").fill("the carrier lost its records");
    await page.getByRole("dialog").getByLabel("Your name").fill("ana");
    await page.getByRole("dialog").getByRole("button", { name: "Plan a replay" }).click();
    await expect(page.getByRole("region", { name: "Verdicts in the plan" })).toContainText(/2 safe\s*3 already done/);
    await expect(page.getByText("The work of 3 messages is already done")).toBeVisible();
    expect(await findPageProblems(page)).toEqual([]);

    await page.getByRole("button", { name: "Start" }).click();
    await expect(heading).toHaveText("Replay 1 stopped itself: 0 of 5 done");
    await expect(notDone).toContainText("1 message that it sent is not known to be done");
    expect(await findPageProblems(page)).toEqual([]);
    await confirm(page, "Plan to send again", { "Why that is all right": "it is on no queue" });
    await expect(heading).toHaveText("Replay 2 will send 1 message to shipments");
    await page.getByRole("button", { name: "Start" }).click();
    await notDone.getByRole("link", { name: "Show in the list" }).click();
    await expect(page.getByText("With 1 dead letter:")).toBeVisible();
    await expect(page.getByText("replay failed")).toBeVisible();
    await expect(page.getByRole("link", { name: "1 replayed message is not known to be done" })).toBeVisible();

    await page.goBack();
    await confirm(page, "Return to the broker");
    await expect.poll(readSummary).toMatchObject({ depth: 5, upTo: 5, queues: [{ source: { depth: 5 } }] });

    await page.goto(`${product.dashboard}/dead-letters`);
    await page.getByRole("link", { name: "All replays" }).click();
    await expect(heading).toHaveText("All replays, newest first");
    await expect(page.getByRole("region", { name: "Replays" }).getByRole("listitem")).toHaveText([
      /^Replay 2 .*Planned by ana.*run by ana/,
      /^Replay 1 /,
    ]);
    expect(await findPageProblems(page)).toEqual([]);
  } finally {
    await shop.close();
    await rabbit.stop();
  }
});

const post = async (product, path, body) =>
  expect((await fetch(product.dashboard + path, { method: "POST", body: JSON.stringify(body) })).status).toBe(200);

const report = (product, queue, messages) => post(product, `/api/dead-letters?queue=${queue}`, messages);

test("a tick outlasts the page, and the action on it can be traced and searched for", async ({ page, product }) => {
  await report(
    product,
    "orders.dlq",
    makeIds("order", 123).map((id) => envelope("invalid postcode", { id })),
  );
  await report(product, "mail.dlq", envelope("deadlock", { id: "mail-1", at: 2000 }));
  await post(product, "/api/dead-letters/actions", { action: "claim", ids: [124], actor: "li" });
  const heading = page.getByRole("heading", { level: 1 });

  await page.goto(`${product.dashboard}/dead-letters?queue=orders.dlq`);
  await page.getByLabel("Select #2", { exact: true }).check();
  await page.getByRole("button", { name: "Next page" }).click();
  await expect(page.getByText("With the 1 selected (1 not on this page):")).toBeVisible();
  await page.getByLabel("Select #51").check();
  await confirm(page, "Resolve", { "Note, if any": "refunded" });
  await expect(heading).toContainText("121 dead letters are open");

  await page.getByRole("searchbox", { name: "Message id" }).fill("order-50");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Dead letters" })).toContainText("ana: refunded");

  await page.getByRole("link", { name: "Audit trail" }).click();
  const entries = page.getByRole("region", { name: "Audit trail" }).getByRole("listitem");
  await expect(entries).toHaveText([/anaresolverefunded 2 messages of orders.dlq#2 order-1#51 order-50/]);
  await page.getByLabel("Queue").selectOption("");
  await expect(entries).toHaveCount(2);
  await page.getByLabel("Person").selectOption("ana");
  await expect(entries).toHaveCount(1);
  expect(await findPageProblems(page)).toEqual([]);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export as CSV" }).click(),
  ]);
  expect(download.suggestedFilename()).toMatch(/^dead-letter-trail_actor-ana_.+Z\.csv$/);
  await page.getByRole("link", { name: "2 messages" }).click();
  await expect(page.getByRole("link", { name: /^#\d+$/ })).toHaveText(["#2", "#51"]);
  expect(await findPageProblems(page)).toEqual([]);

  await page.getByRole("searchbox", { name: "Search" }).fill("order-1");
  await page.keyboard.press("Enter");
  await expect(heading).toContainText("Dead letter #2");
  await expect(page.getByText(/Resolved by ana at .*refunded/)).toBeVisible();
});

test("a fix is in a message's trail, its recurrence is shown, and an unknown time is not guessed", async ({
  page,
  product,
}) => {
  await report(product, "orders.dlq", envelope("invalid postcode"));
  await page.goto(`${product.dashboard}/dead-letters/1`);
  await confirm(page, "Mark fixed", { "What fixed it": "deployed 4.2.1" });
  await expect(page.getByRole("region", { name: "Audit trail" })).toContainText(
    "ana: mark fixed (invalid postcode). deployed 4.2.1",
  );

  const again = { ...envelope("invalid postcode", { id: "m2" }), dlq_timestamp: new Date().toISOString() };
  await report(product, "orders.dlq", again);
  await report(product, "mail.dlq", { ...envelope("deadlock", { id: "m3" }), dlq_timestamp: undefined });
  await page.goto(`${product.dashboard}/dead-letters`);
  await expect(page.getByRole("region", { name: "Causes" })).toContainText("1 message has died of it since ana marked");
  await expect(page.getByText("The time of death of 1 open dead letter is unknown")).toBeVisible();
  await expect(page.getByRole("row", { name: /#3 m3/ }).getByRole("cell").last()).toHaveText("unknown");
  expect(await findPageProblems(page)).toEqual([]);
  await page.getByRole("link", { name: "#3" }).click();
  await expect(page.getByText(/^unknown \(first seen/)).toBeVisible();
});
