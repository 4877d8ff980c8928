import { toJaeger } from "../test/support/formats";
import { handled, T0, trace } from "../test/support/spans";
import { expect, measure, order, send, test } from "./fixtures";

test("a dropped file opens at the time of its spans, and skipped records are named", async ({ page, product }) => {
  await page.goto(product.dashboard, { waitUntil: "networkidle" });
  const text = `${JSON.stringify(toJaeger(order("a", 0, [503, 200])))}\n{"data": [`;
  const dataTransfer = await page.evaluateHandle((content) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([content], "traces.json"));
    return transfer;
  }, text);
  await page.dispatchEvent("main", "drop", { dataTransfer });

  await expect(page.getByRole("dialog", { name: "Import" })).toContainText(
    /traces.json: 5 spans read, and 1 record skipped.*Line 2: not valid JSON/,
  );
  await expect(page).toHaveURL(new RegExp(`from=${T0}&to=${T0 + 1000}`));
  await page.keyboard.press("Escape");
  await expect(measure(page, "Attempts")).toHaveText("2");
});

test("sampling is disclosed beside the numbers, and coverage proposes an id", async ({ page, product }) => {
  await send(
    product,
    Array.from({ length: 20 }, (_, n) =>
      trace(handled([100 * n, 100 * n + 5], 200, { $state: "ot=th:c", "order.id": `o${n}` })),
    ),
  );
  await page.goto(product.dashboard);
  await expect(measure(page, "Demand")).toHaveText("80 ± 31");
  await expect(page.getByText("Demand is 80 ± 31, estimated from 20 operations that arrived")).toBeVisible();
  await page.getByRole("link", { name: "Sources: sampled" }).click();
  await expect(page.getByRole("row", { name: "payments" })).toContainText("sampled, 25% kept");
  await expect(page.getByText('operation.id: "order.id"')).toBeVisible();
});
