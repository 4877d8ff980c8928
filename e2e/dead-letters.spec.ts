import { setTimeout } from "node:timers/promises";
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
  } finally {
    await shop.close();
    await rabbit.stop();
  }
});
