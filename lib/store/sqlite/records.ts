import type { RecordChange, RecordStore } from "../records";
import type { Connection } from "./connection";

export class SqliteRecords implements RecordStore {
  constructor(private readonly connection: Connection) {}

  async get(kind: string, id: string): Promise<string | undefined> {
    return this.connection.value<string>("SELECT json FROM Record WHERE kind = ? AND id = ?", [kind, id]);
  }

  async list(kind: string, { from, to }: { from: number; to: number }, limit: number): Promise<string[]> {
    const sql = "SELECT json FROM Record WHERE kind = ? AND at >= ? AND at < ? ORDER BY at DESC, id DESC LIMIT ?";
    return this.connection.all<[string]>(sql, [kind, from, to, limit]).map(([json]) => json);
  }

  async commit(changes: RecordChange[]): Promise<void> {
    this.connection.atomically(() => {
      for (const { kind, id, at, json } of changes) {
        if (json === null) this.connection.run("DELETE FROM Record WHERE kind = ? AND id = ?", [kind, id]);
        else this.connection.run("INSERT OR REPLACE INTO Record VALUES (?, ?, ?, ?)", [kind, id, at, json]);
      }
    });
  }

  async dropBefore(kind: string, time: number): Promise<void> {
    this.connection.run("DELETE FROM Record WHERE kind = ? AND at < ?", [kind, time]);
  }
}
