import { handled, trace } from "../test/support/spans";
import { expect, findPageProblems, measure, send, test, WINDOW } from "./fixtures";

test("the overview estimates resubmits, and leads to the tries of one user", async ({ page, product }) => {
  const client = { "client.address": "203.0.113.1", "url.path": "/charge" };
  const tries = [trace(handled([0, 20], 500, client)), trace(handled([2000, 2020], 200, client))];
  const [first, second] = tries.map(([{ span }]) => span.traceId);
  await send(product, tries);
  await page.goto(`${product.dashboard}/?${WINDOW}`);
  await expect(page.getByText("About 1 of the 2 operations looks like a user trying again.")).toBeVisible();
  await expect(measure(page, "Demand")).toHaveText("2");

  await page.getByRole("link", { name: "See examples" }).click();
  await expect(page.getByRole("row", { name: first })).toContainText("2 s later, after a failure");
  expect(await findPageProblems(page)).toEqual([]);
  await page.getByRole("link", { name: second }).click();
  await page.getByText("Likely a resubmit of").getByRole("link", { name: first }).click();
  await expect(page.getByText("Likely resubmitted as")).toContainText(second);
});
