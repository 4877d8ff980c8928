import { defineConfig } from "vitest/config";
import { lacksPostgres } from "./scripts/postgres.js";

const common = { testTimeout: 60_000, hookTimeout: 60_000 };

/** Whatever works on a store in its own process runs on both databases. */
const postgres = {
  name: "postgres",
  include: [
    "test/{store,queries,retention}/*.test.ts",
    "test/dead-letters/{audit,formats,verdicts,writes}.test.ts",
    "test/alerts/rules.test.ts",
  ],
  exclude: ["test/store/schema.test.ts"],
  globalSetup: "test/support/postgres-set-up.ts",
};

export default defineConfig({
  test: {
    projects: [{ name: "sqlite", include: ["test/**/*.test.ts"] }, ...(lacksPostgres() ? [] : [postgres])].map(
      (own) => ({ test: { ...common, ...own } }),
    ),
  },
});
