import { run } from "../test/support/product";
import { startSqs } from "../test/support/sqs";
import { expect, findPageProblems, test } from "./fixtures";

test("a replay's page shows what is held back, and follows what another person does", async ({ page, product }) => {
  test.setTimeout(120_000);
  const server = await startSqs({ fifo: true });
  const queue = "orders-dlq.fifo";
  const dlq = async (actor, ...args) => {
    const { status, stderr } = await run(["dlq", ...args, "--actor", actor, "--data", product.data]);
    expect([status, stderr]).toEqual([0, expect.any(String)]);
  };
  const heading = page.getByRole("heading", { level: 1 });
  const readFact = (name) => page.locator("dt", { hasText: name }).locator("+ dd");
  try {
    const bodies = ["a1", "a2", "a3", ...Array.from({ length: 12 }, (_, at) => `b${at}`)];
    for (const MessageBody of bodies)
      await server.sqs.sendMessage({ QueueUrl: server.url, MessageBody, MessageGroupId: MessageBody[0] });
    await product.start({ deadLetters: { sources: [{ ...server.source, replay: true }] } });
    await dlq("ana", "custody", "take", queue);
    const allButFirst = bodies.slice(1).map((_, at) => String(at + 2));
    await dlq("ana", "plan", ...allButFirst, "--override", "the consumer sends no spans", "--unwatched");

    await page.goto(`${product.dashboard}/dead-letters/replays/1`);
    await expect(heading).toHaveText("Replay 1 will send 12 messages to orders.fifo");
    await expect(page.getByRole("main")).not.toContainText("canary");
    await expect(page.getByText("2 left out: it would overtake an earlier message of its group.")).toBeVisible();
    await expect(page.getByRole("list", { name: "Messages that hold back their groups" })).toHaveText(
      /^#1\s*unknown\s*holds back 2 messages$/,
    );
    expect(await findPageProblems(page)).toEqual([]);

    await dlq("ana", "custody", "return", queue);
    await page.getByRole("button", { name: "Dry run" }).click();
    await expect(page.getByText("it would now send 0 messages")).toContainText("12 left out: it is not in custody");
    await dlq("ana", "custody", "take", queue);
    await page.getByRole("button", { name: "Dry run" }).click();
    await expect(page.getByText("it would now send 12 messages")).toBeVisible();

    // From here on, the page is only watched.
    server.intercept = (action, body) =>
      action === "SendMessage" && body.MessageBody === "b5" ? [403, "AccessDenied"] : [];
    await dlq("ben", "start", "1");
    await expect(heading).toHaveText("Replay 1 stopped itself: 5 of 12 sent");
    await expect(page.getByText("Dry run:")).toBeHidden();
    await expect(readFact("Planned by")).toHaveText("ana");
    await expect(readFact("Last started by")).toHaveText("ben");
    server.intercept = () => [];
    await dlq("cy", "resume", "1");
    await expect(heading).toHaveText("Replay 1 has finished: 12 of 12 sent");
    expect((await server.consume(server.target)).map(({ Body }) => Body)).toEqual(bodies.slice(3));
    expect(await findPageProblems(page)).toEqual([]);

    await page.getByRole("button", { name: "Return to the broker" }).click();
    await expect(page.getByRole("dialog")).toContainText("SQS cannot redrive it to its source queue");
    await page.keyboard.press("Escape");
    await dlq("cy", "resolve", "--replay", "1");
    await expect(page.getByRole("region", { name: "Not done" })).toBeHidden();
  } finally {
    await server.stop();
  }
});
