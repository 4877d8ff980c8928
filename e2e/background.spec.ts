import { client, ending, server, trace } from "../test/support/spans";
import { expect, findPageProblems, measure, send, test } from "./fixtures";

const repeat = (count, build) => Array.from({ length: count }, (_, n) => trace(build([1000 * n, 1000 * n + 2], n)));
const get = (how, values) => ({ "http.request.method": "GET", ...ending(how), ...values });

test("background work is shown apart and leads to its runs, and a poller gets a rule", async ({ page, product }) => {
  await send(
    product,
    repeat(20, (times, n) => server("GET /healthz", times, get(n < 4 ? 503 : 200, { "url.path": "/healthz" }))),
  );
  await page.goto(product.dashboard);
  await expect(page.getByRole("heading", { name: "Only background work has arrived so far" })).toBeVisible();
  expect(await findPageProblems(page)).toEqual([]);
  await page.getByRole("link", { name: "4", exact: true }).first().click();
  await expect(page.getByRole("heading", { name: "20 runs of background work" })).toBeVisible();
  await expect(page.getByRole("row", { name: "GET /healthz" })).toHaveCount(4);
  await page.getByRole("row", { name: "GET /healthz" }).first().getByRole("link").click();
  await expect(page.getByText("This is background work, and is not counted as demand.")).toBeVisible();

  await send(
    product,
    repeat(20, (times) => client("GET", times, get(200, { "peer.service": "settings" }))),
  );
  await page.goto(product.dashboard);
  await expect(measure(page, "Demand")).toHaveText("20");
  await page.goto(`${product.dashboard}/coverage`);
  await expect(page.getByRole("region", { name: "Rule for GET" })).toContainText('to: "settings"');
  expect(await findPageProblems(page)).toEqual([]);
  expect(await (await fetch(`${product.dashboard}/metrics`)).text()).toContain('background_runs_total{kind="probe"}');
  expect(await product.get("/api/background?background=probe")).toMatchObject({ runs: 20, failures: 4 });
});
