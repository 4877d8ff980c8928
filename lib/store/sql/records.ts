import type { RecordChange, RecordStore } from "../records";
import { type Database, queryValue, type SqlReading } from "./database";

export const readRecord = (sql: SqlReading, kind: string, id: string): Promise<string | undefined> =>
  queryValue<string>(sql, "SELECT json FROM Record WHERE kind = ? AND id = ?", [kind, id]);

export class SqlRecords implements RecordStore {
  constructor(private readonly database: Database) {}

  get(kind: string, id: string): Promise<string | undefined> {
    return readRecord(this.database, kind, id);
  }

  async list(kind: string, { from, to }: { from: number; to: number }, limit: number): Promise<string[]> {
    const query = "SELECT json FROM Record WHERE kind = ? AND at >= ? AND at < ? ORDER BY at DESC, id DESC LIMIT ?";
    return (await this.database.all<[string]>(query, [kind, from, to, limit])).map(([json]) => json);
  }

  commit(changes: RecordChange[]): Promise<void> {
    return this.database.write(async (sql) => {
      for (const { kind, id, at, json } of changes) {
        if (json === null) await sql.run("DELETE FROM Record WHERE kind = ? AND id = ?", [kind, id]);
        else await sql.replace("Record", 2, ["kind", "id", "at", "json"], [kind, id, at, json]);
      }
    });
  }

  dropBefore(kind: string, time: number): Promise<void> {
    return this.database.write((sql) => sql.run("DELETE FROM Record WHERE kind = ? AND at < ?", [kind, time]));
  }
}
