// Builds the SQL that applies PostgreSQL's migration files, which are prisma/migrations/*/postgres-*.sql.
import { readMigrations } from "../sql/migrations";
import type { Scope, TableGroup } from "./names";

/** The name of each group in the marks of the `applied` table. "lane" is the stored word for a journal partition. */
const MARKS: Record<TableGroup, string> = { home: "home", journal: "lane", ledger: "ledger" };

/**
 * Returns SQL that brings one group's tables up to date. A mark commits together with each migration, so a migration
 * is applied at most once. The SQL is therefore safe to run again after a commit reached a shard but not the coordinator.
 */
export function buildMigrationSql(group: TableGroup, { schema, suffix }: Scope, partition?: number): string {
  const steps = readMigrations(`postgres-${group}.sql`).map((template, index) => {
    const statements = template
      .replaceAll("{schema}", schema)
      .replaceAll("{suffix}", suffix)
      .replaceAll("{partition}", String(partition));
    return `DO $$ BEGIN
      INSERT INTO ${schema}.applied VALUES ('${MARKS[group]}${suffix} ${index + 1}') ON CONFLICT DO NOTHING;
      IF FOUND THEN
        ${statements}
      END IF;
    END $$`;
  });
  return [
    `CREATE SCHEMA IF NOT EXISTS ${schema}`,
    `CREATE TABLE IF NOT EXISTS ${schema}.applied (name text PRIMARY KEY)`,
    ...steps,
  ].join(";\n");
}
