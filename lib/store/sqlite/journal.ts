import { pathToFileURL } from "node:url";
import { type Identity, type OperationKey, operationKey } from "../../ledger/operation-key";
import type { StatedOutcome } from "../../ledger/outcomes";
import type { Block, Journal, NewBlock, NewResolution, Range, RefusalCount, StoredResolution } from "../store";
import { BUSY_TIMEOUT_MS, type Connection, type SqlValue } from "./connection";
import type { PrismaClient } from "./generated/client";
import { readSetting } from "./settings";

type ResolutionRow = [number, Identity, string | null, string | null, string, StatedOutcome, number, string, string];

export class SqliteJournal implements Journal {
  readonly maskKey: Uint8Array;
  #prisma: Promise<PrismaClient> | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly file: string,
  ) {
    this.maskKey = Buffer.from(readSetting(connection, "maskKey") as string, "hex");
  }

  async append(blocks: NewBlock[]): Promise<void> {
    this.connection.atomically(() => {
      let position = this.#end();
      for (const { weight, times, receivedAt, dense, data } of blocks) {
        position += weight;
        this.connection.run(
          "INSERT INTO Block (position, weight, firstStart, lastEnd, receivedAt, dense, data) VALUES (?, ?, ?, ?, ?, ?, ?)",
          [position, weight, times.from, times.to, receivedAt, dense, data],
        );
      }
    });
  }

  async end(): Promise<number> {
    return this.#end();
  }

  async after(position: number, weight: number): Promise<Block[]> {
    const last = "coalesce((SELECT min(position) FROM Block WHERE position >= ?1 + ?2), ?1 + ?2)";
    return this.#blocks(`position > ?1 AND position <= ${last} ORDER BY position`, [position, weight]);
  }

  async upTo(position: number, weight: number): Promise<Block[]> {
    return this.#blocks("position <= ?1 AND position > ?1 - ?2 ORDER BY position DESC", [position, weight]);
  }

  async at(positions: number[]): Promise<Block[]> {
    return this.#blocks("position IN (SELECT value FROM json_each(?))", [JSON.stringify(positions)]);
  }

  async holding(bytes: Buffer, { from, to }: Range): Promise<Block[]> {
    // SQLite's own search is several times slower than reading the bytes out and searching them here.
    const rows = this.connection.all<[number, Buffer | null]>(
      "SELECT position, dense FROM Block WHERE position >= ? AND position < ?",
      [from, to],
    );
    return this.at(rows.flatMap(([position, dense]) => (dense?.includes(bytes) ? position : [])));
  }

  async overlapping({ from, to }: Range): Promise<number[]> {
    const sql = "SELECT json_group_array(position) FROM Block WHERE lastEnd >= ? AND firstStart < ?";
    return this.connection.json<number>(sql, [from, to]).sort((a, b) => b - a);
  }

  async importedUntil({ from, to }: Range): Promise<number> {
    const end = "CASE WHEN receivedAt < 0 AND lastEnd > -receivedAt THEN -receivedAt ELSE lastEnd END";
    const sql = `SELECT max(${end}) FROM Block INDEXED BY x_Block_imported WHERE receivedAt <= 0 AND lastEnd >= ? AND firstStart < ?`;
    return this.connection.value<number>(sql, [from, to]) ?? 0;
  }

  async lastReceived(): Promise<number> {
    return (
      this.connection.value<number>(
        "SELECT receivedAt FROM Block WHERE receivedAt > 0 ORDER BY position DESC LIMIT 1",
      ) ?? 0
    );
  }

  async countRefusals(refusals: RefusalCount[]): Promise<void> {
    const sql =
      "INSERT INTO Refusal (second, kind, service, count) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count";
    this.connection.atomically(() => {
      for (const { second, kind, service, count } of refusals)
        this.connection.run(sql, [second, kind, JSON.stringify(service), count]);
    });
  }

  async refusals({ from, to }: Range): Promise<RefusalCount[]> {
    const row = "json_object('second', second, 'kind', kind, 'service', json(service), 'count', count)";
    return this.connection.json(`SELECT json_group_array(${row}) FROM Refusal WHERE second >= ? AND second < ?`, [
      from / 1e6,
      to / 1e6,
    ]);
  }

  async resolve({ key, outcome, at, actor, note }: NewResolution): Promise<void> {
    const { identity, environment, scope, id: operationId } = key;
    const prisma = await this.#client();
    await prisma.resolution.create({ data: { identity, environment, scope, operationId, outcome, at, actor, note } });
  }

  async resolutionsAfter(id: number, limit: number): Promise<StoredResolution[]> {
    return this.#resolutions("id > ? ORDER BY id LIMIT ?", [id, limit]);
  }

  async resolutionsOf(key: OperationKey): Promise<StoredResolution[]> {
    return this.#resolutions("operationId = ? ORDER BY id", [key.id]).filter((found) => found.key.text === key.text);
  }

  async latestResolutions(limit: number): Promise<StoredResolution[]> {
    return this.#resolutions("1 ORDER BY id DESC LIMIT ?", [limit]);
  }

  async close(): Promise<void> {
    await (await this.#prisma)?.$disconnect();
    this.connection.close();
  }

  #end(): number {
    return this.connection.value<number>("SELECT max(position) FROM Block") ?? 0;
  }

  #blocks(where: string, values: SqlValue[]): Block[] {
    const rows = this.connection.all<[number, number, number, Buffer, Buffer]>(
      `SELECT position, weight, receivedAt, dense, data FROM Block WHERE ${where}`,
      values,
    );
    return rows.map(([position, weight, receivedAt, dense, data]) => ({ position, weight, receivedAt, dense, data }));
  }

  #resolutions(where: string, values: SqlValue[]): StoredResolution[] {
    const columns = "id, identity, environment, scope, operationId, outcome, at, actor, note";
    return this.connection
      .all<ResolutionRow>(`SELECT ${columns} FROM Resolution WHERE ${where}`, values)
      .map(([id, identity, environment, scope, operationId, outcome, at, actor, note]) => ({
        id,
        key: operationKey(identity, environment, scope, operationId),
        outcome,
        at,
        actor,
        note,
      }));
  }

  /** Prisma takes a while to load, and most threads never write what people decide. */
  #client(): Promise<PrismaClient> {
    this.#prisma ??= Promise.all([import("./generated/client"), import("@prisma/adapter-libsql")]).then(
      ([{ PrismaClient }, { PrismaLibSql }]) =>
        new PrismaClient({
          adapter: new PrismaLibSql({
            url: pathToFileURL(this.file).href,
            intMode: "bigint",
            timeout: BUSY_TIMEOUT_MS,
          }),
        }),
    );
    return this.#prisma;
  }
}
