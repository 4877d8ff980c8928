// A write counts as undone only if the spans show that it was inside a transaction that was rolled back.
import { expect, test } from "vitest";
import { envelope } from "../support/envelope";
import { failing, ghostOrder, importAndJudge } from "../support/ghost-order";
import { client, internal } from "../support/spans";

const DATABASE = { "db.system": "postgresql", "server.address": "orders-db" };
const JDBC = { ...DATABASE, $scope: "io.opentelemetry.jdbc" };
const sql = (statement, values) => (at) =>
  client(statement.split(" ")[0], at, { ...DATABASE, "db.statement": statement, ...values });
const INSERT = "INSERT INTO bookings VALUES (?)";

const CALLS = {
  pool: (at) => client("pg-pool.connect", at, DATABASE),
  begin: sql("BEGIN"),
  select: sql("SELECT 1"),
  insert: sql(INSERT),
  "insert-elsewhere": sql(INSERT, { "server.address": "audit-db" }),
  "insert-cancelled": sql(INSERT, { $error: "canceling statement due to statement timeout" }),
  "insert-deadlocked": sql(INSERT, { "error.type": "40P01", $error: "PostgreSQL error" }),
  "insert-cut-off": sql(INSERT, { $error: "Connection terminated unexpectedly" }),
  "batch-cancelled": sql(INSERT, { $error: "Batch entry 3 was aborted: canceling statement due to statement timeout" }),
  call: sql("CALL settle()"),
  commit: sql("COMMIT"),
  "commit-cut-off": sql("COMMIT", { $error: "Connection terminated unexpectedly" }),
  rollback: sql("ROLLBACK"),
  "rollback-to": sql("ROLLBACK TO SAVEPOINT one"),
  "rollback-failed": sql("ROLLBACK", { $error: "Connection terminated unexpectedly" }),
  hikari: (at) => internal("HikariDataSource.getConnection", at, JDBC),
  "jdbc-test": (at) => client("postgres", at, { ...JDBC, "db.statement": "" }),
  "jdbc-unnamed": (at) => client("postgres", at, JDBC),
  "jdbc-commit": (at) => client("COMMIT", at, { ...JDBC, "db.operation": "COMMIT" }),
  "jdbc-rollback": (at) => client("ROLLBACK", at, { ...JDBC, "db.operation": "ROLLBACK" }),
};

async function judge(words, time = (at) => [110 + 5 * at, 113 + 5 * at]) {
  const calls = words.split(" ").map((word, at) => CALLS[word](time(at)));
  return (await importAndJudge(ghostOrder([failing(calls)]), envelope("connection refused"))).verdict;
}

test.each([
  "insert-cancelled",
  "insert-deadlocked",
  "jdbc-test",
  "pool begin insert insert rollback",
  "pool begin insert insert-cancelled rollback",
  "pool select pool begin insert rollback",
  "pool begin insert rollback pool begin insert rollback",
  "hikari jdbc-test insert jdbc-rollback jdbc-commit",
  "hikari insert jdbc-rollback jdbc-commit hikari insert jdbc-rollback jdbc-commit",
])("nothing is left of: %s", async (words) => {
  expect(await judge(words)).toBe("safe");
});

test.each([
  ["there was no transaction", "pool insert rollback"],
  ["the write came before the transaction", "pool insert begin insert rollback"],
  ["the write came after the transaction", "pool begin rollback insert"],
  ["the write took a connection of its own", "pool begin pool insert rollback"],
  ["two connections were held", "pool pool begin insert rollback"],
  ["two transactions were open", "pool begin pool begin insert rollback"],
  ["the pool has no spans", "begin insert rollback"],
  ["the write went to another server", "pool begin insert-elsewhere rollback"],
  ["an earlier transaction committed", "pool begin insert commit pool begin insert rollback"],
  ["the commit got no answer", "pool begin insert commit-cut-off rollback"],
  ["the rollback failed", "pool begin insert rollback-failed"],
  ["only a savepoint was rolled back", "pool begin insert rollback-to"],
  ["a procedure may have committed", "pool begin insert call rollback"],
  ["the write got no answer", "insert-cut-off"],
  ["part of a batch may stand", "batch-cancelled"],
  ["JDBC recorded no statement", "jdbc-unnamed"],
  ["JDBC does not show where the transaction began", "insert jdbc-rollback"],
  ["an earlier JDBC connection wrote by itself", "hikari insert hikari insert jdbc-rollback"],
  [
    "an outer JDBC connection may be the one rolled back",
    "hikari hikari jdbc-commit jdbc-commit hikari insert jdbc-rollback",
  ],
])("a write may stand if %s", async (_, words) => {
  expect(["effect_uncertain", "unknown"]).toContain(await judge(words));
});

test.each([
  ["pool begin insert rollback", [0.1, 0.2, 0.4, 0.05], "safe"],
  ["pool begin rollback insert", [0.1, 0.2, 0.4, 0.3], "effect_uncertain"],
])("calls that start in one millisecond are read in the order of their export: %s", async (words, lengths, verdict) => {
  expect(await judge(words, (at) => [110, 110 + lengths[at]])).toBe(verdict);
});
