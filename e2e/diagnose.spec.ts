import { text } from "node:stream/consumers";
import { envelope } from "../test/support/envelope";
import { expect, findPageProblems, incident, send, test, WINDOW } from "./fixtures";

test("a storm is named, leads to its operations and to a model, and is written up", async ({ page, product }) => {
  await send(product, incident());
  await page.goto(`${product.dashboard}/?${WINDOW}`);
  const findings = page.getByRole("region", { name: "Findings" });
  await expect(findings.getByRole("heading", { level: 3 }).first()).toHaveText(
    /^payments is failing: .* retries at shop made 2\.60× the load/,
  );

  await page.getByRole("button", { name: "Postmortem" }).click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Markdown" }).click(),
  ]);
  expect(await text(await download.createReadStream())).toContain("payments began to report version 2.0");

  await findings.getByText(/^\d symptoms?:/).click();
  await findings.getByRole("link", { name: /^Retry storm/ }).click();
  await expect(page).toHaveURL(/operations.*with=retry/);
  await expect(page.getByRole("link", { name: "order-1197" })).toBeVisible();
  await page.goBack();

  await findings.getByRole("link", { name: "Try a change" }).first().click();
  const attempts = page.getByRole("group", { name: "shop → payments" }).getByLabel("Attempts");
  await expect(attempts).toHaveValue("3");
  await attempts.fill("1");
  await attempts.press("Enter");
  const conclusion = /^Modelled: with your changes, .* on 0\.[45]\d× the attempts/;
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(conclusion);
  await expect(page).toHaveURL(/changes=/);
  await page.reload();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(conclusion);
  await expect(page.getByRole("region", { name: "Assumptions" })).toContainText("bulkhead.limit");
});

test("an alert shows by itself, and can be silenced", async ({ page, product }) => {
  await page.goto(`${product.dashboard}/alerts`);
  await fetch(`${product.dashboard}/api/dead-letters`, { method: "POST", body: JSON.stringify(envelope("boom")) });
  const open = page.getByRole("list", { name: "Open incidents" });
  await open.getByRole("button", { name: "Silence" }).click();
  await page.getByLabel("Your name").fill("on call");
  await page.getByRole("dialog").getByRole("button", { name: "Silence" }).click();
  await expect(open).toContainText("(firing, silenced)");
  await expect(page.getByRole("region", { name: "Silences" })).toContainText("on call silenced dead-letter-age");
  expect(await findPageProblems(page)).toEqual([]);
});
