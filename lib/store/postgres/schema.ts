// The migrations are written once, for SQLite. This says them again for PostgreSQL.
import { migrations } from "../sql/migrations";
import { JOURNAL_TABLES, LEDGER_TABLES, type Scope } from "./names";

export type TableGroup = "home" | "lane" | "ledger";

const HOLDS: Record<TableGroup, (table: string) => boolean> = {
  home: (table) => table === "Setting" || ![...JOURNAL_TABLES, ...LEDGER_TABLES].includes(table),
  lane: (table) => JOURNAL_TABLES.includes(table),
  ledger: (table) => LEDGER_TABLES.includes(table),
};

/** A B-tree takes no key over 2,700 bytes, and these columns hold users' text of any length. */
const HASHED: Record<string, string> = {
  Term_kind_text_key: "text",
  Resolution_operationId_idx: "operationId",
  x_DeadLetter_operation: "operation",
};

function translated(statement: string, table: string, { schema, suffix }: Scope): string {
  const [, index = ""] = /INDEX "(\w+)"/.exec(statement) ?? [];
  const own = HASHED[index] ? `CREATE INDEX "${index}" ON "${table}" USING hash ("${HASHED[index]}")` : statement;
  return own
    .replace(`"${table}"`, `${schema}.${table}${suffix}`)
    .replace(/(INDEX "\w+)"/, `$1${suffix}"`)
    .replace(/\bINTEGER\b/g, "bigint")
    .replace(/\bREAL\b/g, "float8")
    .replace(/\bBLOB\b/g, "bytea")
    .replace(/ AUTOINCREMENT| WITHOUT ROWID|"/g, "");
}

/**
 * Brings one group's tables up to date. Each migration is done at most once, by a mark that commits with it,
 * so it is safe to run again after a commit that reached a shard and not the coordinator.
 */
export function migrationSql(group: TableGroup, scope: Scope, partition?: number): string {
  const { schema, suffix } = scope;
  const all = migrations().map((migration) => {
    return migration
      .replace(/^--.*$/gm, "")
      .split(";")
      .flatMap((statement) => {
        const [, table = ""] = /(?:TABLE|ON) "(\w+)"/.exec(statement) ?? [];
        if (!table || !HOLDS[group](table)) return [];
        const part = `ALTER TABLE ${schema}.${table}${suffix} ADD part integer NOT NULL DEFAULT ${partition} CHECK (part = ${partition})`;
        return [
          translated(statement, table, scope),
          ...(partition !== undefined && statement.includes("CREATE TABLE") ? [part] : []),
        ];
      });
  });
  // Two blocks cannot follow the same one, even if a lost coordinator's append lands on a shard after the next.
  if (group === "lane") all[0]?.push(`CREATE UNIQUE INDEX ON ${schema}.block${suffix} ((position - weight))`);
  const once = all.map(
    (statements, at) =>
      `DO $$ BEGIN INSERT INTO ${schema}.applied VALUES ('${group}${suffix} ${at + 1}') ON CONFLICT DO NOTHING; IF FOUND THEN ${statements.map((each) => `${each};`).join("")} END IF; END $$`,
  );
  return [
    `CREATE SCHEMA IF NOT EXISTS ${schema}`,
    `CREATE TABLE IF NOT EXISTS ${schema}.applied (name text PRIMARY KEY)`,
    ...once,
  ].join(";\n");
}
