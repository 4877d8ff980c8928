import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { lacksPostgres } from "./scripts/postgres.js";

const common = { testTimeout: 60_000, hookTimeout: 60_000 };

/** These tests start no server. Together they must take less than a minute on two cores. */
const QUICK_TESTS = [
  "test/{architecture,config,ledger}/*.test.ts",
  "test/collector/{garbage,hashed-map,large-groups,span-times,writer}.test.ts",
  "test/dead-letters/{audit,cause-kinds,causes,csv,earlier-verdicts,formats,frameworks,guard,lost-spans}.test.ts",
  "test/dead-letters/{new-facts,replay-outcome,rollbacks,secrets,span-causes,successes,tool-exports,verdicts}.test.ts",
  "test/masking/text.test.ts",
  "test/package/lock-file.test.ts",
  "test/queries/{coverage,finding,live}.test.ts",
  "test/spans/{bytes,files,files-recorded,mask,otlp}.test.ts",
  "test/store/{barrier,deferred-work,formats,keys,operation-index,rollup-candidates,schema,set-aside}.test.ts",
];

const quick = { name: "quick", include: QUICK_TESTS };
const slow = { name: "slow", include: ["test/**/*.test.ts"], exclude: QUICK_TESTS };

/** The tests that open a store in their own process run a second time, on PostgreSQL. */
const postgres = {
  name: "postgres",
  include: [
    "test/{store,queries,retention,forwarding}/*.test.ts",
    "test/dead-letters/{audit,formats,lost-spans,new-facts,span-causes,verdicts}.test.ts",
  ],
  exclude: ["test/store/schema.test.ts"],
  globalSetup: "test/support/postgres-set-up.ts",
  // A seed of a property test takes several times longer here than on SQLite.
  env: { SEEDS: process.env.SEEDS ?? "2" },
};

export default defineConfig({
  test: {
    // Many tests mostly wait for a server, so two workers help even on two cores.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [quick, slow, ...(lacksPostgres() ? [] : [postgres])].map((own) => ({ test: { ...common, ...own } })),
  },
});
