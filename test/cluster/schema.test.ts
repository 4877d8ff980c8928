// Compares the real tables of the two databases. test/store/schema.test.ts compares SQLite's with schema.prisma.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { claimStore } from "../../lib/store/open";
import { TABLES } from "../../lib/store/postgres/names";
import { readMigrations } from "../../lib/store/sql/migrations";
import { Connection } from "../../lib/store/sqlite/connection";
import { lacksPostgres } from "../../scripts/postgres.js";
import { fixtureFile } from "../support/fixtures";
import { ask, newDatabase, Postgres } from "../support/postgres";

const POSTGRES_TYPES = { INTEGER: "bigint", BIGINT: "bigint", TEXT: "text", REAL: "double precision", BLOB: "bytea" };

/** A B-tree in PostgreSQL takes no key over 2,700 bytes, so these columns of unlimited text have hash indexes. */
const HASH_INDEXES = {
  "unique btree (kind, text)": "hash (text)",
  "btree (operationid)": "hash (operationid)",
  "btree (operation) where operation is not null": "hash (operation)",
};

/** PostgreSQL alone has this index. It stops two appends from following the same block. */
const BLOCK_ORDER_INDEX = "unique btree (((position - weight)))";

const normalize = (sql) => sql.toLowerCase().replaceAll('"', "");

/** Returns the columns and the indexes of each table, in PostgreSQL's words. */
function describeSqlite() {
  const sqlite = new Connection(":memory:");
  for (const migration of readMigrations("migration.sql")) sqlite.exec(migration);
  const describeTable = (table) => {
    const columns = sqlite.all('SELECT name, type, "notnull", dflt_value FROM pragma_table_info(?)', [table]);
    const key = sqlite.all("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", [table]).flat();
    const indexes = sqlite
      .all("SELECT sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? AND sql IS NOT NULL", [table])
      .map(([sql]) => normalize(sql).replace(/^create (unique )?index \w+ on \w+/, "$1btree "))
      .map((index) => HASH_INDEXES[index] ?? index);
    return {
      columns: columns.map(([name, type, required, fallback]) => [
        normalize(name),
        POSTGRES_TYPES[type],
        Boolean(required),
        fallback,
      ]),
      indexes: [...indexes, normalize(`unique btree (${key.join(", ")})`)].sort(),
    };
  };
  const names = sqlite.all("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'").flat();
  const tables = Object.fromEntries(names.map((name) => [name, describeTable(name)]));
  sqlite.close();
  return tables;
}

/** Returns the columns and the indexes of each table that holds rows. Every ledger's schema is called "ledger". */
async function describePostgres(database) {
  const rows = await ask(
    database,
    `SELECT regexp_replace(schemaname, 'goodput_.*', 'ledger') || '.' || tablename,
      (SELECT json_agg(json_build_array(column_name, data_type, is_nullable = 'NO', column_default) ORDER BY ordinal_position)
        FROM information_schema.columns WHERE table_schema = t.schemaname AND table_name = t.tablename),
      (SELECT json_agg(indexdef) FROM pg_indexes i WHERE i.schemaname = t.schemaname AND i.tablename = t.tablename)
    FROM pg_tables t WHERE schemaname LIKE 'goodput%' AND tablename <> 'applied'
      AND (SELECT relkind FROM pg_class WHERE oid = format('%I.%I', schemaname, tablename)::regclass) = 'r'`,
  );
  const describeIndex = (sql) =>
    normalize(sql)
      .replace(/^create (unique )?index \w+ on \S+ using /, "$1")
      .replace(/ where \((.*)\)$/, " where $1");
  return Object.fromEntries(
    rows.map(([name, columns, indexes]) => [name, { columns, indexes: (indexes ?? []).map(describeIndex).sort() }]),
  );
}

describe.skipIf(lacksPostgres())("PostgreSQL's migrations", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await new Postgres(["fsync=off"]).start();
  });
  afterAll(() => server.stop());

  async function migrate(partitions, dump) {
    const database = await newDatabase(server.url);
    if (dump) await ask(database, dump);
    const handle = await claimStore({ database, partitions });
    await handle.prepare();
    await handle.dropOtherLedgers();
    return database;
  }

  test("create the same tables, columns and indexes as SQLite's migrations", async () => {
    const [sqlite, postgres] = [describeSqlite(), await describePostgres(await migrate(1))];
    expect([...new Set(Object.values(TABLES).flat())].sort()).toEqual(Object.keys(sqlite).sort());
    sqlite.Block.indexes = [...sqlite.Block.indexes, BLOCK_ORDER_INDEX].sort();

    for (const [name, table] of Object.entries(postgres).filter(([each]) => each.endsWith("_0"))) {
      expect(table.columns, name).toContainEqual(["part", "integer", true, "0"]);
      table.columns = table.columns.filter(([column]) => column !== "part");
    }
    expect(postgres).toEqual(
      Object.fromEntries([
        ...TABLES.home.map((name) => [normalize(`goodput.${name}`), sqlite[name]]),
        ...TABLES.journal.map((name) => [normalize(`goodput.${name}_0`), sqlite[name]]),
        ...TABLES.ledger.map((name) => [normalize(`ledger.${name}_0`), sqlite[name]]),
      ]),
    );
  });

  test.each(["format-5-postgres", "format-7-postgres"])(
    "give a released database of %s the same tables and marks as a new database",
    async (format) => {
      const [upgraded, fresh] = [await migrate(3, fixtureFile(format, "dump.sql.gz").toString()), await migrate(3)];
      expect(await describePostgres(upgraded)).toEqual(await describePostgres(fresh));
      const marks = "SELECT name FROM goodput.applied ORDER BY name";
      expect(await ask(upgraded, marks)).toEqual(await ask(fresh, marks));
    },
  );
});
