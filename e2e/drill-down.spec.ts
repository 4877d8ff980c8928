import { readFileSync } from "node:fs";
import { charge, checkout, handled, T0, trace } from "../test/support/spans";
import { expect, incident, measure, order, send, test, WINDOW } from "./fixtures";

const MAIN_CHART = "Demand and useful results";

/** Returns the point on the main chart that is `second` seconds into the incident. */
async function findChartPoint(page, second) {
  const { x, y, width, height } = await page.getByRole("slider", { name: MAIN_CHART }).boundingBox();
  return [x + (width * second) / 120, y + height / 2];
}

async function sendAndOpen(page, product, path, traces = incident()) {
  await send(product, traces);
  await page.goto(product.dashboard + path);
  // Wait for React to hydrate the page. Until then the charts are not drawn and the controls do nothing.
  await page.waitForFunction(() =>
    Object.keys(document.querySelector("main")).some((key) => key.startsWith("__reactFiber")),
  );
}

test("from a spike to one attempt's spans in three clicks, and back", async ({ page, product }) => {
  await sendAndOpen(page, product, `/?${WINDOW}`);
  await page.mouse.move(...(await findChartPoint(page, 90.5)));
  await expect(page.getByRole("region", { name: MAIN_CHART }).getByRole("listitem")).toHaveText([
    "useful2/s",
    "demand10/s",
  ]);
  await expect(page.getByRole("region", { name: "Attempts, needed and extra" }).getByRole("listitem")).toHaveText([
    "needed10/s",
    "extra16/s",
    "admitted26/s",
  ]);
  await expect(page.getByRole("region", { name: "Operations by outcome" }).getByRole("listitem")).toHaveText([
    "useful2/s",
    "failed8/s",
  ]);

  await page.mouse.click(...(await findChartPoint(page, 90.5)));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("10 operations started in this window");
  await page.getByRole("link", { name: "order-907" }).click();
  await expect(page.getByText("It has not succeeded: the last failure was 500 at shop → payments")).toBeVisible();
  await expect(page.locator("[data-attempt=failed]")).toHaveCount(3);
  await expect(page.getByRole("img", { name: "1 operation → 3 attempts" })).toBeVisible();

  await page.locator("[data-attempt]").nth(1).click();
  const drawer = page.getByRole("dialog", { name: "shop → payments, try 2" });
  await expect(drawer).toContainText("db.shards7");
  await expect(drawer).toContainText("2026-06-01 00:01:30.731000000 UTC");
  await expect(drawer.getByRole("link", { name: "Open in Jaeger" })).toHaveAttribute(
    "href",
    /16686\/trace\/[0-9a-f]{32}\?uiFind=[0-9a-f]{16}$/,
  );

  for (let step = 0; step < 3; step++) await page.goBack();
  await expect(measure(page, "Demand")).toHaveText("1,200");
});

test("dragging zooms, a split filters, and a figure opens the operations that it counts", async ({ page, product }) => {
  await sendAndOpen(page, product, `/?${WINDOW}`);
  await page.mouse.move(...(await findChartPoint(page, 60.5)));
  await page.mouse.down();
  await page.mouse.move(...(await findChartPoint(page, 69.5)), { steps: 3 });
  await page.mouse.up();
  await expect(page).toHaveURL(new RegExp(`from=${T0 + 60_000}&to=${T0 + 70_000}`));
  await expect(page.getByRole("region", { name: "Attempts", exact: true })).toContainText("260▲ 2.60× on previous");

  await page.getByLabel("Split by", { exact: false }).first().selectOption("tenant");
  await page.getByRole("link", { name: "globex" }).click();
  await expect(measure(page, "Demand")).toHaveText("20");
  await page.getByRole("button", { name: "Tenant globex" }).click();
  await page.getByRole("button", { name: "layer", exact: true }).click();
  await page.getByRole("option", { name: "shop → payments" }).click();
  await expect(measure(page, "Demand")).toHaveText("100");
  await measure(page, "Unique completions").click();
  await expect(page.getByRole("link", { name: /^order-/ })).toHaveCount(20);

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "CSV" }).click();
  expect(
    readFileSync(await (await download).path(), "utf8")
      .trim()
      .split("\n"),
  ).toHaveLength(21);
});

test("a layer says whether its retries help", async ({ page, product }) => {
  await sendAndOpen(page, product, `/layers?${WINDOW}`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Only shop → payments retries: 960 retries.");
  await page.getByRole("region", { name: "Call graph" }).getByRole("link", { name: "1.80×" }).click();
  await expect(page.getByText("It adds 960 retries, of which 0% succeeded.")).toBeVisible();
  await expect(page.getByRole("region", { name: "Does trying again help?" }).getByRole("row")).toHaveText([
    /^Try/,
    /^11,20060%/,
    /^24800%(9\.[6-9]|10)/,
    /^34800%/,
  ]);
});

test("the search box takes a business key, and scans for anything else", async ({ page, product }) => {
  await sendAndOpen(page, product, `/?${WINDOW}`);
  await page.keyboard.press("/");
  await page.keyboard.type("N42\n");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("order-42");
  await page.getByRole("searchbox").fill("db.shard=s7");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("status")).toHaveText(
    "Stopped at the newest 200 operations. Narrow the window to see others.",
  );

  await page.route("**/api/scan?*", () => {});
  await page.getByRole("searchbox").fill("slow to find");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("status")).toContainText("Cancelled");
});

test("the compare page names the attribute that sets wasted attempts apart", async ({ page, product }) => {
  await sendAndOpen(page, product, `/compare?from=${T0 + 60_000}&to=${T0 + 120_000}`);
  const conclusion = "In B, 20% of operations are useful at 2.60× amplification, against 100% at 1.00× in A.";
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(conclusion);
  await expect(page.getByRole("region", { name: "wasted attempts apart" }).getByRole("listitem").first()).toHaveText(
    "db.shard s7100% wasted0% rest",
  );
  await page.goto(`${product.dashboard}/compare?${WINDOW}`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("There is no calm time near B to compare it with.");
  await page.goto(`${product.dashboard}/compare?${WINDOW}&baseFrom=${T0 + 50_000}&baseTo=${T0 + 90_000}`);
  await expect(page.getByText("A holds an incident")).toBeVisible();
  await page.goto(`${product.dashboard}/compare?${WINDOW}&by=policy&a=calm&b=eager`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(conclusion);
});

test("an operator settles an uncertain outcome, and the totals and the record follow", async ({ page, product }) => {
  await sendAndOpen(page, product, "/uncertain", [
    order("newer", 5000, ["TimeoutError"]),
    order("<b>older</b>", 0, ["TimeoutError", 503]),
  ]);
  await expect(page.getByRole("form")).toHaveCount(2);
  await expect(page.getByRole("listitem").first()).toContainText(/<b>older<\/b>.*no span from the callee/);
  await page.getByLabel("Note").first().fill("Found charge ch_1");
  await page.getByLabel("Your name").first().fill("on-call");
  await page.getByRole("button", { name: "Took effect" }).first().click();
  await expect(page.getByRole("form")).toHaveCount(1);
  await page.getByRole("button", { name: "Did not" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("No outcome is uncertain");

  await product.start({ cost: { rates: [{ perAttempt: 1 }] } });
  await product.settled();
  expect((await product.get("/api/summary")).outcomes).toMatchObject({ useful: 1, failed: 1, uncertain: 0 });
  await page.goto(`${product.dashboard}/operations/${encodeURIComponent("<b>older</b>")}`);
  await expect(page.getByRole("region", { name: "Decisions" })).toContainText(
    "on-call recorded that it took effect: Found charge ch_1",
  );
});

test("the timeline shows where the caller left, the work that continued after that, and clocks that disagree", async ({
  page,
  product,
}) => {
  const committed = { "attempt.effect": "committed" };
  const tries = [
    charge([10, 100], "TimeoutError", {}, [handled([12, 300], 200, committed)]),
    charge([150, 200], 200, {}, [handled([140, 190], 200, committed)]),
  ];
  await sendAndOpen(page, product, "/operations/order-1", [
    trace(checkout([0, 210], { "operation.deadline": T0 + 250 }, tries)),
  ]);
  for (const mark of [
    "caller left",
    "ran on after the caller left",
    "backoff",
    "effect committed",
    "duplicate effect",
    "deadline",
  ]) {
    await expect(page.locator(`[data-mark="${mark}"]`)).toHaveCount(1);
  }
  await expect(page.getByText("1 attempt starts before whatever caused it")).toBeVisible();
  await expect(page.getByText("Its effect was committed 2 times.")).toBeVisible();
});

test("an operation of 40,000 attempts draws only what is in view", async ({ page, product }) => {
  const tries = Array.from({ length: 40_000 }, (_, at) => charge([10 * at, 10 * at + 5], at === 39_999 ? 200 : 503));
  await sendAndOpen(page, product, "/operations/order-1", [trace(checkout([0, 400_000], {}, tries))]);
  await expect(page.getByText("step 1, 40,000 attempts")).toBeVisible();
  await page.keyboard.press("End");
  await expect(page.locator("[data-attempt=succeeded]")).toContainText("40,000");
  expect(await page.locator("[data-attempt]").count()).toBeLessThan(150);
});

test("keys and the palette reach every page, and switch the zone", async ({ page, product }) => {
  await sendAndOpen(page, product, `/?from=${T0}&to=${T0 + 120_000}`);
  await expect(page.getByRole("button", { name: "2026-06-01 02:00:00 to 02:02:00" })).toBeVisible();
  await page.keyboard.press("z");
  await expect(page.getByRole("button", { name: "2026-06-01 00:00:00 to 00:02:00" })).toBeVisible();
  await page.keyboard.press("Shift+?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText("Open the command palette");
  await page.keyboard.press("Escape");
  await page.keyboard.type("gl", { delay: 50 });
  await expect(page).toHaveURL(/\/layers\?from=.*tz=utc/);
  await page.keyboard.press("Control+k");
  await page.getByPlaceholder("Type a command").fill("most attempts");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/\/operations\?.*sort=attempts/);
});

test("two addresses of one service are one node, and a layer's page keeps the address for rules", async ({
  page,
  product,
}) => {
  await send(
    product,
    ["10.0.0.1:80", "10.0.0.2:80"].map((address, at) =>
      order(`o${at}`, 100 * at, [200], { onCall: { "peer.service": address } }),
    ),
  );
  await page.goto(`${product.dashboard}/layers?${WINDOW}`);
  await expect(page.getByLabel("Call graph").getByText("payments")).toHaveCount(1);
  await page.getByRole("row", { name: "10.0.0.2:80" }).getByRole("link", { name: "shop → payments" }).click();
  await expect(page.getByTitle("Remove this layer filter")).toContainText("shop → payments");
  await expect(page.getByText("In rules and filters, write shop>10.0.0.2:80")).toBeVisible();
});
