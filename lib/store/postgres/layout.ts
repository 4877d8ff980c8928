import { escapeIdentifier } from "pg";
import { buildMigrationSql } from "./migrate";
import { type Scope, TABLES } from "./names";
import { PLANNING, type Query } from "./session";

/** For each partition, the foreign server that holds it, or null for the coordinator itself. */
export type ShardLayout = (string | null)[];

const SHARDS = "goodput_shard%";
const TUNING = {
  batch_size: "1000",
  fetch_size: "2000",
  options: `${PLANNING} -c synchronous_commit=on`,
  connect_timeout: "5",
};

/** Assigns the partitions in rotation to the foreign servers that the database has for Goodput, if it has any. */
export async function createLayout(query: Query, partitions: number): Promise<ShardLayout> {
  const shards = (await query("SELECT srvname, srvoptions FROM pg_foreign_server WHERE srvname LIKE $1 ORDER BY 1", [
    SHARDS,
  ])) as unknown as [string, string[] | null][];
  for (const [shard, options] of shards)
    for (const [name, value] of Object.entries(TUNING))
      if (!options?.some((option) => option.startsWith(`${name}=`)))
        await query(`ALTER SERVER ${escapeIdentifier(shard)} OPTIONS (ADD ${name} '${value}')`);
  return Array.from({ length: partitions }, (_, index) => shards[index % shards.length]?.[0] ?? null);
}

/** postgres_fdw cannot send DDL, so DDL goes through dblink, which uses the same server and user mapping. */
const runOn = (query: Query, shard: string | null, sql: string): Promise<unknown> =>
  shard === null ? query(sql) : query("SELECT dblink_exec($1, $2)", [shard, sql]);

/** Creates or migrates the tables of each partition on its own server, and attaches them to partitioned tables. */
export async function migratePartitions(
  query: Query,
  layout: ShardLayout,
  group: "journal" | "ledger",
  getScope: (partition: number) => Scope,
): Promise<void> {
  const { schema } = getScope(0);
  const tables = TABLES[group].map((table) => table.toLowerCase());
  await query(`CREATE SCHEMA IF NOT EXISTS ${schema}`);
  // An attached partition cannot be altered by itself, so the partitions are detached first.
  for (const table of tables) {
    const children = await query("SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = to_regclass($1)", [
      `${schema}.${table}`,
    ]);
    for (const [child] of children) await query(`ALTER TABLE ${schema}.${table} DETACH PARTITION ${child}`);
    await query(`DROP TABLE IF EXISTS ${schema}.${table}`);
  }
  // This transaction sees a shard as it was at the first query to that shard, so every table is created before that
  // query.
  for (const [partition, shard] of layout.entries())
    await runOn(query, shard, buildMigrationSql(group, getScope(partition), partition));
  for (const [partition, shard] of layout.entries()) {
    if (shard === null) continue;
    const children = tables.map((table) => `${table}_${partition}`);
    await query(`DROP FOREIGN TABLE IF EXISTS ${children.map((table) => `${schema}.${table}`)}`);
    await query(
      `IMPORT FOREIGN SCHEMA ${schema} LIMIT TO (${children}) FROM SERVER ${escapeIdentifier(shard)} INTO ${schema} OPTIONS (import_default 'true')`,
    );
  }
  for (const table of tables.map((name) => `${schema}.${name}`)) {
    const children = layout.map(
      (_, partition) => `ALTER TABLE ${table} ATTACH PARTITION ${table}_${partition} FOR VALUES IN (${partition})`,
    );
    await query([`CREATE TABLE ${table} (LIKE ${table}_0) PARTITION BY LIST (part)`, ...children].join(";"));
  }
}

/** The coordinator's schemas are dropped last. After a failure, they show which schemas may remain on the shards. */
export async function dropSchemas(query: Query, layout: ShardLayout, schemas: string[]): Promise<void> {
  for (const shard of new Set([...layout.filter(Boolean), null]))
    await runOn(query, shard, `DROP SCHEMA IF EXISTS ${schemas} CASCADE`);
}

/** Returns the shards that already hold the spans of some store. */
export async function findShardsInUse(query: Query, layout: ShardLayout): Promise<string[]> {
  const used: string[] = [];
  const countBlockTables =
    "SELECT count(*) FROM pg_tables WHERE schemaname = 'goodput' AND pg_relation_size(format('%I.%I', schemaname, tablename)) > 0 AND tablename LIKE 'block%'";
  for (const shard of new Set(layout))
    if (
      shard !== null &&
      (await query("SELECT * FROM dblink($1, $2) AS found(count bigint)", [shard, countBlockTables]))[0]?.[0]
    )
      used.push(shard);
  return used;
}
