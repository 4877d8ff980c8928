import { escapeIdentifier } from "pg";
import { JOURNAL_TABLES, LEDGER_TABLES, type Scope } from "./names";
import { migrationSql } from "./schema";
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

/** Deals partitions out to the foreign servers that the database has for Goodput, if any. */
export async function newLayout(query: Query, partitions: number): Promise<ShardLayout> {
  const shards = (await query("SELECT srvname, srvoptions FROM pg_foreign_server WHERE srvname LIKE $1 ORDER BY 1", [
    SHARDS,
  ])) as unknown as [string, string[] | null][];
  for (const [shard, options] of shards)
    for (const [name, value] of Object.entries(TUNING))
      if (!options?.some((option) => option.startsWith(`${name}=`)))
        await query(`ALTER SERVER ${escapeIdentifier(shard)} OPTIONS (ADD ${name} '${value}')`);
  return Array.from({ length: partitions }, (_, index) => shards[index % shards.length]?.[0] ?? null);
}

/** postgres_fdw carries no DDL, so that goes through dblink, by the same server and user mapping. */
const runOn = (query: Query, shard: string | null, sql: string): Promise<unknown> =>
  shard === null ? query(sql) : query("SELECT dblink_exec($1, $2)", [shard, sql]);

/** Makes or migrates each partition's tables where they live, and gathers them under partitioned tables. */
export async function layOut(
  query: Query,
  layout: ShardLayout,
  group: "lane" | "ledger",
  scopeOf: (partition: number) => Scope,
): Promise<void> {
  const { schema } = scopeOf(0);
  const tables = (group === "lane" ? JOURNAL_TABLES : LEDGER_TABLES).map((table) => table.toLowerCase());
  await query(`CREATE SCHEMA IF NOT EXISTS ${schema}`);
  // A partition cannot be altered by itself, so they are taken apart first.
  for (const table of tables) {
    const children = await query("SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = to_regclass($1)", [
      `${schema}.${table}`,
    ]);
    for (const [child] of children) await query(`ALTER TABLE ${schema}.${table} DETACH PARTITION ${child}`);
    await query(`DROP TABLE IF EXISTS ${schema}.${table}`);
  }
  // A shard is seen as it was when this transaction first asked it anything, so every table is made before that.
  for (const [partition, shard] of layout.entries())
    await runOn(query, shard, migrationSql(group, scopeOf(partition), partition));
  for (const [partition, shard] of layout.entries()) {
    const own = tables.map((table) => `${table}_${partition}`);

    if (shard === null) continue;
    await query(`DROP FOREIGN TABLE IF EXISTS ${own.map((table) => `${schema}.${table}`)}`);
    await query(
      `IMPORT FOREIGN SCHEMA ${schema} LIMIT TO (${own}) FROM SERVER ${escapeIdentifier(shard)} INTO ${schema} OPTIONS (import_default 'true')`,
    );
  }
  for (const table of tables.map((name) => `${schema}.${name}`)) {
    const children = layout.map(
      (_, partition) => `ALTER TABLE ${table} ATTACH PARTITION ${table}_${partition} FOR VALUES IN (${partition})`,
    );
    await query([`CREATE TABLE ${table} (LIKE ${table}_0) PARTITION BY LIST (part)`, ...children].join(";"));
  }
}

/** The coordinator's go last: they are how the shards' are found again. */
export async function dropSchemas(query: Query, layout: ShardLayout, schemas: string[]): Promise<void> {
  for (const shard of new Set([...layout.filter(Boolean), null]))
    await runOn(query, shard, `DROP SCHEMA IF EXISTS ${schemas} CASCADE`);
}

/** The shards that already hold some store's spans. */
export async function shardsInUse(query: Query, layout: ShardLayout): Promise<string[]> {
  const used: string[] = [];
  const counted =
    "SELECT count(*) FROM pg_tables WHERE schemaname = 'goodput' AND pg_relation_size(format('%I.%I', schemaname, tablename)) > 0 AND tablename LIKE 'block%'";
  for (const shard of new Set(layout))
    if (
      shard !== null &&
      (await query("SELECT * FROM dblink($1, $2) AS found(count bigint)", [shard, counted]))[0]?.[0]
    )
      used.push(shard);
  return used;
}
