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
  // Every test also proves that its pages throw nothing, break no policy and ask no other host.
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

export const measure = (page, name) => page.getByRole("region", { name, exact: true }).getByRole("link").first();

export async function send(product, traces) {
  expect((await product.send(toProtobuf(traces.flat()))).status).toBe(200);
  await product.settled();
}

/** An order at `at` ms after T0 whose charge is tried once for each of `endings`. */
export function order(id, at, endings, values = {}, onServer = {}) {
  const tries = endings.map((how, number) => {
    const start = at + 1 + 30 * number;
    return charge(
      [start, start + 20],
      how,
      values.onCall,
      typeof how === "number" ? [handled([start + 1, start + 19], how, onServer)] : [],
    );
  });
  const { onCall, ...own } = values;
  return trace(
    checkout([at, at + 30 * endings.length], { "operation.id": id, $error: endings.at(-1) !== 200, ...own }, tries),
  );
}

/** Ten orders a second for `seconds`, from second `from`. In a storm, acme's eight in ten fail three times on a new version. */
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

/** A calm minute from T0, then a minute of storm. */
export const incident = () => [...traffic(0, 60, false), ...traffic(60, 60, true)];
export const WINDOW = `from=${T0}&to=${T0 + 120_000}&tz=utc`;

export async function problemsOf(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const spills = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  return [...serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), ...(spills ? ["wider than the screen"] : [])];
}
