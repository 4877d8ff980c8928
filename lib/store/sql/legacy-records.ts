// Before format 9, users, tokens, pins and silences were JSON documents in the Record table. This file is the data
// step of migration 9. It is not SQL, because PostgreSQL's JSON functions refuse some text that JavaScript writes.
import { queryDocuments, type Sql, type SqlValue } from "./database";

export const FIRST_FORMAT_WITH_TYPED_TABLES = 9;

/** For each kind of record: its table, and the field of the record that fills each column. The key comes first. */
const CONVERSIONS = {
  user: { table: "users", fields: { name: "id", role: "role", salt: "salt", password_hash: "hash", updated_at: "at" } },
  token: { table: "tokens", fields: { secret_hash: "id", name: "name", role: "role", created_at: "at" } },
  pin: {
    table: "pins",
    fields: { id: "id", starts_at: "from", ends_at: "to", created_at: "at", actor: "actor", note: "note" },
  },
  silence: {
    table: "silences",
    fields: {
      id: "id",
      rule: "rule",
      starts_at: "from",
      ends_at: "until",
      actor: "actor",
      note: "note",
      ended_by: "endedBy",
    },
  },
};

/** A pin's time can be infinite, which JSON writes as null. */
const IN_PLACE_OF_NULL: Record<string, number> = { from: -Number.MAX_SAFE_INTEGER, to: Number.MAX_SAFE_INTEGER };

export async function copyLegacyRecords(sql: Sql): Promise<void> {
  for (const [kind, { table, fields }] of Object.entries(CONVERSIONS)) {
    const query = "SELECT json FROM Record WHERE kind = ?";
    for (const record of await queryDocuments<Record<string, SqlValue>>(sql, query, [kind])) {
      const values = Object.values(fields).map((field) => record[field] ?? IN_PLACE_OF_NULL[field] ?? null);
      await sql.replace(table, 1, Object.keys(fields), values);
    }
  }
}

export const dropLegacyRecords = (sql: Sql): Promise<void> =>
  sql.run("DELETE FROM Record WHERE kind IN ?", [Object.keys(CONVERSIONS)]);
