import { chromium, type Page } from "@playwright/test";
import { launchOptions } from "../scripts/chromium.js";
import { Random } from "../test/support/random";
import { toProtobuf } from "./encodings";
import { type BenchOptions, timeInMs, withProduct } from "./measure";
import { overHttp, sendAll } from "./send";
import { inRequests, WORKLOADS } from "./workloads";

/** Times pages in Chromium. No page is in the browser's cache when it is timed. */
export async function pages({ seed }: BenchOptions): Promise<void> {
  const random = new Random(seed);
  const browser = await chromium.launch(launchOptions);
  // Open both tabs first, because a tab that is still opening would take CPU time from the page being timed.
  const [first, page] = [await browser.newPage(), await browser.newPage()];
  const rows: Record<string, object> = {};
  const time = async (name: string, work: () => Promise<unknown>): Promise<void> => {
    rows[name] = { ms: Math.round(await timeInMs(work)) };
  };
  try {
    // A browser that has just started is slow to show its first page, so show one that is not timed.
    await page.goto("data:text/html,<h1>Ready</h1><svg><text>Ready</text></svg>");
    await withProduct(async (product) => {
      const send = async (workload: keyof typeof WORKLOADS, spans: number): Promise<void> => {
        const requests = Array.from(inRequests(WORKLOADS[workload](random, spans)), toProtobuf);
        await sendAll(overHttp(`${product.otlpHttp}/v1/traces`), requests);
        await product.settled();
      };
      await send("standard", 200_000);
      const visit = async (tab: Page): Promise<void> => {
        await tab.goto(`${product.dashboard}/?from=now-15m`);
        await tab.locator(".recharts-line path").first().waitFor({ state: "attached" });
      };

      await time("overview's main chart, first visit since the server started", () => visit(first));
      await first.close();
      await time("the same for the next visitor", () => visit(page));
      await send("standard", 8 * 111);
      await time("accounted to on screen", () => page.getByText("25,111").first().waitFor());
      await send("large", 64_000);
      const { operation } = await product.get<{ operation: { attempts: number } }>("/api/operations/large-0");
      await time(`operation of ${operation.attempts} attempts`, async () => {
        await page.goto(`${product.dashboard}/operations/large-0`);
        await page.getByRole("region", { name: "Attempts in time" }).getByRole("button").first().waitFor();
      });
    });
    const began = performance.now();
    await withProduct(
      async ({ dashboard }) => {
        await page.goto(dashboard);
        for (const [name, text] of Object.entries({
          shown: /(1\.[2-9]\d|[2-9]\.\d\d)× amplification/,
          named: /times normal/,
        })) {
          await page.getByText(text).first().waitFor();
          rows[`demo, from start to the storm ${name}`] = { ms: Math.round(performance.now() - began) };
        }
        await page.close();
      },
      ["demo"],
    );
  } finally {
    await browser.close();
  }
  console.table(rows);
}
