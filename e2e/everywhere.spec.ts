import AxeBuilder from "@axe-core/playwright";
import { expect, incident, order, send, test, WINDOW } from "./fixtures";

const PATHS = [
  "/",
  "/layers",
  "/layers/detail?layer=shop>payments",
  "/operations",
  "/operations/lost",
  "/uncertain",
  "/compare",
  "/coverage",
  "/search?q=s7",
  "/?name=nothing",
  "/?split=nonsense",
  "/nowhere",
];

async function problemsOf(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const spills = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  return [...serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), ...(spills ? ["wider than the screen"] : [])];
}

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 390],
]) {
  test(`every page fits ${width} px and has no serious violation in ${colorScheme}`, async ({ page, product }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await page.goto(product.dashboard);
    const problems = await problemsOf(page);
    await send(product, [
      ...incident(),
      order("lost", 70_000, ["TimeoutError"], { "operation.name": "a name that goes on and on ".repeat(6) }),
    ]);
    for (const path of PATHS) {
      await page.goto(`${product.dashboard}${path}${path.includes("?") ? "&" : "?"}${WINDOW}`);
      await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
      problems.push(...(await problemsOf(page)).map((problem) => `${path} ${problem}`));
    }
    expect(problems).toEqual([]);
  });
}
