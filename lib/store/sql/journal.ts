// The tables of the journal that are not partitioned: secrets, refusals and resolutions.
import { type Identity, type OperationKey, operationKey } from "../../ledger/assembly/operation-key";
import type { StatedOutcome } from "../../ledger/facts/outcomes";
import type { Journal, NewResolution, RefusalCount, StoredResolution } from "../journal/journal";
import type { Range } from "../ranges";
import { type Bound, type Database, queryValue } from "./database";
import { createRandomKey, readOrInitSetting, readSetting } from "./settings";

const RESOLUTION_COLUMNS = ["id", "identity", "environment", "scope", "operationId", "outcome", "at", "actor", "note"];
type ResolutionRow = [number, Identity, string | null, string | null, string, StatedOutcome, number, string, string];
const REFUSAL_COLUMNS = ["second", "kind", "service", "count"];

export class SqlJournal implements Journal {
  constructor(
    private readonly database: Database,
    readonly maskKey: Uint8Array,
  ) {}

  async secret(name: string, first = createRandomKey()): Promise<string> {
    return (
      (await readSetting(this.database, name)) ?? this.database.write((sql) => readOrInitSetting(sql, name, first))
    );
  }

  countRefusals(refusals: RefusalCount[]): Promise<void> {
    const values = refusals.flatMap(({ second, kind, service, count }) => [
      second,
      kind,
      JSON.stringify(service.slice(0, 500)),
      count,
    ]);
    return this.database.write((sql) =>
      sql.insert(
        "Refusal",
        REFUSAL_COLUMNS,
        values,
        "ON CONFLICT (second, kind, service) DO UPDATE SET count = Refusal.count + excluded.count",
      ),
    );
  }

  async refusals({ from, to }: Range): Promise<RefusalCount[]> {
    const rows = await this.database.plain<[number, RefusalCount["kind"], string, number]>(
      REFUSAL_COLUMNS,
      "FROM Refusal WHERE second >= ? AND second < ?",
      [Math.ceil(from / 1e6), Math.ceil(to / 1e6)],
    );
    return rows.map(([second, kind, service, count]) => ({ second, kind, service: JSON.parse(service), count }));
  }

  dropRefusals(before: number): Promise<void> {
    return this.database.write((sql) => sql.run("DELETE FROM Refusal WHERE second < ?", [Math.floor(before / 1e6)]));
  }

  resolve({ key, outcome, at, actor, note }: NewResolution): Promise<void> {
    return this.database.write(async (sql) => {
      const last = (await queryValue<number>(sql, "SELECT max(id) FROM Resolution")) ?? 0;
      await sql.insert("Resolution", RESOLUTION_COLUMNS, [
        last + 1,
        key.identity,
        key.environment,
        key.scope,
        key.id,
        outcome,
        at,
        actor,
        note,
      ]);
    });
  }

  resolutionsAfter(id: number, limit: number): Promise<StoredResolution[]> {
    return this.#queryResolutions("id > ? ORDER BY id LIMIT ?", [id, limit]);
  }

  async findResolutions(key: OperationKey): Promise<StoredResolution[]> {
    return (await this.#queryResolutions("operationId = ? ORDER BY id", [key.id])).filter(
      (found) => found.key.text === key.text,
    );
  }

  dropResolutions(ids: number[]): Promise<void> {
    return this.database.write(async (sql) => {
      // The last row is emptied but not deleted, because the id of the next resolution follows from its id.
      await sql.run("DELETE FROM Resolution WHERE id IN ? AND id < (SELECT max(id) FROM Resolution)", [ids]);
      const emptied = "environment = NULL, scope = NULL, operationId = '', actor = '', note = ''";
      await sql.run(`UPDATE Resolution SET ${emptied} WHERE id IN ?`, [ids]);
    });
  }

  latestResolutions(limit: number): Promise<StoredResolution[]> {
    return this.#queryResolutions("operationId <> '' ORDER BY id DESC LIMIT ?", [limit]);
  }

  async #queryResolutions(where: string, values: Bound[]): Promise<StoredResolution[]> {
    const rows = await this.database.all<ResolutionRow>(
      `SELECT ${RESOLUTION_COLUMNS} FROM Resolution WHERE ${where}`,
      values,
    );
    return rows.map(([id, identity, environment, scope, operationId, outcome, at, actor, note]) => ({
      id,
      key: operationKey(identity, environment, scope, operationId),
      outcome,
      at,
      actor,
      note,
    }));
  }
}
