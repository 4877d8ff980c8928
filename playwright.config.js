import { defineConfig } from "@playwright/test";
import { launchOptions } from "./scripts/chromium.js";

export default defineConfig({
  testDir: "e2e",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: { launchOptions, viewport: { width: 1440, height: 900 }, timezoneId: "Europe/Berlin", actionTimeout: 20_000 },
});
