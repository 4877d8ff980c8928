import { envelope } from "../test/support/envelope";
import { expect, findPageProblems, incident, order, send, test, WINDOW } from "./fixtures";

const PATHS = [
  "/",
  "/layers",
  "/layers/detail?layer=shop>payments",
  "/operations",
  "/operations/lost",
  "/resubmits",
  "/uncertain",
  "/dead-letters",
  "/dead-letters/1",
  "/compare",
  "/alerts",
  "/what-if",
  "/coverage",
  "/search?q=s7",
  "/?name=nothing",
  "/?split=nonsense",
  "/nowhere",
];

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 390],
]) {
  test(`every page fits ${width} px and has no serious accessibility violation in the ${colorScheme} theme`, async ({
    page,
    product,
  }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await page.goto(product.dashboard);
    const problems = await findPageProblems(page);
    await send(product, [
      ...incident(),
      order("lost", 70_000, ["TimeoutError"], { "operation.name": "a name that goes on and on ".repeat(6) }),
    ]);
    const body = JSON.stringify(
      envelope("a reason that goes on and on ".repeat(9), { operationId: "lost", long: "x".repeat(300) }),
    );
    await fetch(`${product.dashboard}/api/dead-letters`, { method: "POST", body });
    for (const path of PATHS) {
      await page.goto(`${product.dashboard}${path}${path.includes("?") ? "&" : "?"}${WINDOW}`);
      await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
      problems.push(...(await findPageProblems(page)).map((problem) => `${path} ${problem}`));
    }
    expect(problems).toEqual([]);
  });
}
