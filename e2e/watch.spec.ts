import { Product } from "../test/support/product";
import { T0 } from "../test/support/spans";
import { expect, measure, order, send, test, traffic } from "./fixtures";

test("an incident arrives while the overview is open", async ({ page, product }) => {
  const start = Math.floor(Date.now() / 1000) * 1000 - 100_000;
  await send(product, traffic(0, 60, false, start - T0));
  await page.goto(`${product.dashboard}/?from=now-5m&tz=utc`);
  await expect(measure(page, "Attempts")).toHaveText("600");
  await expect(page.getByText("provisional", { exact: true })).toBeVisible();

  await send(product, traffic(60, 30, true, start - T0));
  const onset = new Date(start + 60_000).toISOString().slice(11, 18);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(
    new RegExp(
      `^payments is failing\\. Since ${onset.slice(0, 5)}:\\d\\d, 2\\d(\\.\\d)?% of operations are useful, down from 100%\\. Demand is flat at [\\d.]+/s, and attempts are 2\\.[56] times normal\\.$`,
    ),
  );
  for (const [name, value] of Object.entries({ Demand: "900", Attempts: "1,380", "Unique completions": "660" }))
    await expect(measure(page, name)).toHaveText(value);
  await expect(page.getByRole("region", { name: "What happened" })).toContainText(
    /began to report version 2\.0.*Cause.*Harm/,
  );
  await expect(page.getByText("payments version 2.0")).toBeVisible();
  await expect(page.getByText("shop policy eager")).toBeVisible();
});

test("pausing holds the numbers, and a lost server is said to be stale until it is back", async ({ page, product }) => {
  const now = Date.now() - T0;
  await send(product, [order("a", now, [200])]);
  await page.goto(product.dashboard);
  await page.getByRole("button", { name: "Live" }).click();
  await expect(page).toHaveURL(/paused=1/);
  await send(product, [order("b", now, [200])]);
  await page.waitForTimeout(2500);
  await expect(measure(page, "Demand")).toHaveText("1");
  await page.getByRole("button", { name: "Paused" }).click();
  await expect(measure(page, "Demand")).toHaveText("2");

  const { port } = new URL(product.dashboard);
  await product.kill("SIGKILL");
  await expect(page.getByText("These numbers are stale")).toBeVisible();
  await product.start({}, ["serve", "--data", product.data, "--port", port]);
  await send(product, [order("c", now, [200])]);
  await expect(measure(page, "Demand")).toHaveText("3");
  await expect(page.getByText("These numbers are stale")).toBeHidden();
});

test("what the collector turned away is shown beside the numbers", async ({ page, product }) => {
  await send(product, [order("a", Date.now() - T0, [200], { $id: "ab" })]);
  await product.send(Buffer.from("not protobuf"));
  await page.goto(product.dashboard);
  await expect(page.getByText("The collector could not take 1 request and 2 spans")).toBeVisible();
  await expect(page.getByRole("link", { name: "missing a parent" })).toBeVisible();
});

test("the demo puts a storm on screen", async ({ page }) => {
  const demo = await new Product().start({}, ["demo"]);
  try {
    await page.goto(demo.dashboard);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(/^ledger is failing\b.* times normal/, {
      timeout: 40_000,
    });
  } finally {
    await demo.stop();
  }
});
