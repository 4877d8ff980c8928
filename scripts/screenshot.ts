// Takes the pictures in docs/ from the running demo. It takes about a minute.
import { setTimeout } from "node:timers/promises";
import { chromium } from "@playwright/test";
import type { OperationList } from "../lib/queries/operations/list";
import { Product } from "../test/support/product";
import { launchOptions } from "./chromium.js";

const [collapse, layered] = await Promise.all([
  new Product().start({}, ["demo", "metastable"]),
  new Product().start({}, ["demo", "layered"]),
]);
const browser = await chromium.launch(launchOptions);
try {
  await setTimeout(15_000);
  const [worst] = (await layered.get<OperationList>("/api/operations?sort=attempts&limit=1&to=now-5s")).operations;
  const page = await browser.newPage({
    viewport: { width: 1360, height: 720 },
    colorScheme: "dark",
    deviceScaleFactor: 1.5,
  });
  await page.goto(`${layered.dashboard}/operations/${worst?.id}`);
  await page.screenshot({ path: "docs/operation.png" });
  await layered.stop();

  await setTimeout(40_000);
  await page.setViewportSize({ width: 1360, height: 1330 });
  await page.goto(`${collapse.dashboard}/?from=now-1m`);
  await setTimeout(1500);
  await page.screenshot({ path: "docs/overview.png" });
} finally {
  await Promise.all([browser.close(), collapse.stop(), layered.stop()]);
}
