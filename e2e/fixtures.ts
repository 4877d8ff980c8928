import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { toProtobuf } from "../test/support/ledger";
import { Product } from "../test/support/product";
import { charge, checkout, handled, T0, trace } from "../test/support/spans";

export { expect };

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  product: async ({}, provide) => {
    const product = await new Product().start({
      attributes: { "operation.key": "order.number" },
      traceLinks: [{ name: "Jaeger", url: "http://127.0.0.1:16686/trace/{traceId}?uiFind={spanId}" }],
    });
    await provide(product);
    await product.stop();
  },
  // Every test also checks that its pages throw no error, obey the Content Security Policy and contact no other host.
  page: async ({ page }, provide) => {
    const problems = [];
    page.on("pageerror", ({ message }) => problems.push(message));
    page.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && problems.push(message.text()),
    );
    page.on(
      "request",
      (request) => /^(?:data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || problems.push(request.url()),
    );
    await provide(page);
    expect(problems).toEqual([]);
  },
});

/** Locates the figure in the overview's tile of this name. */
export const measure = (page, name) => page.getByRole("region", { name, exact: true }).getByRole("link").first();

export async function send(product, traces) {
  expect((await product.send(toProtobuf(traces.flat()))).status).toBe(200);
  await product.settled();
}

/** Makes an order that starts `at` ms after T0. Its charge is tried once for each status or error in `endings`. */
export function order(id, at, endings, values = {}, onServer = {}) {
  const tries = endings.map((ending, number) => {
    const start = at + 1 + 30 * number;
    return charge(
      [start, start + 20],
      ending,
      values.onCall,
      typeof ending === "number" ? [handled([start + 1, start + 19], ending, onServer)] : [],
    );
  });
  const { onCall, ...attributes } = values;
  return trace(
    checkout(
      [at, at + 30 * endings.length],
      { "operation.id": id, $error: endings.at(-1) !== 200, ...attributes },
      tries,
    ),
  );
}

/**
 * Makes ten orders a second for `seconds`, starting at second `from`. Eight in ten belong to the tenant acme. In a
 * storm the server has a new version, and each of acme's orders fails three times.
 */
export const traffic = (from, seconds, storm, offset = 0) =>
  Array.from({ length: 10 * seconds }, (_, at) => {
    const number = 10 * from + at;
    const tenant = at % 10 < 8 ? "acme" : "globex";
    const failing = storm && tenant === "acme";
    const values = {
      "operation.tenant": tenant,
      "order.number": `N${number}`,
      onCall: { "attempt.policy": storm ? "eager" : "calm" },
    };
    const onServer = {
      "db.shard": failing ? "s7" : `s${at % 3}`,
      $resource: { "service.version": storm ? "2.0" : "1.0" },
    };
    return order(`order-${number}`, offset + 100 * number, failing ? [500, 500, 500] : [200], values, onServer);
  });

/** Makes a calm minute from T0, and then a minute of retry storm. */
export const incident = () => [...traffic(0, 60, false), ...traffic(60, 60, true)];
export const WINDOW = `from=${T0}&to=${T0 + 120_000}&tz=utc`;

/** Lists the page's serious accessibility violations, and says if the page is wider than the screen. */
export async function findPageProblems(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const overflows = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  return [
    ...serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    ...(overflows ? ["wider than the screen"] : []),
  ];
}
