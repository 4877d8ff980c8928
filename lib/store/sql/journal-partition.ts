import { packBlock } from "../journal/blocks";
import type { Block, BlockHead, JournalPartition, NewBlock } from "../journal/journal";
import type { Range } from "../ranges";
import { type Bound, type Database, queryValue, type SqlReading } from "./database";

export const readJournalEnd = async (sql: SqlReading): Promise<number> =>
  (await queryValue<number>(sql, "SELECT max(position) FROM Block")) ?? 0;

const FOLLOWING = "position > ? AND position <= ? ORDER BY position";
const IMPORTED = "INDEXED BY x_Block_imported WHERE receivedAt <= 0 AND lastEnd >= ? AND firstStart < ?";

export class SqlJournalPartition implements JournalPartition {
  constructor(private readonly database: Database) {}

  append(blocks: NewBlock[]): Promise<void> {
    return this.database.write(async (sql) => {
      let position = await readJournalEnd(sql);
      const values = blocks.flatMap(({ workUnits, times, receivedAt, dense, data }) => {
        position += workUnits;
        return [position, workUnits, times.from, times.to, receivedAt, dense, data];
      });
      // The column `weight` holds the work units.
      await sql.insert("Block", ["position", "weight", "firstStart", "lastEnd", "receivedAt", "dense", "data"], values);
    });
  }

  end(): Promise<number> {
    return readJournalEnd(this.database);
  }

  async after(position: number, workUnits: number): Promise<Block[]> {
    return this.#readBlocks(FOLLOWING, await this.#findPositionsAfter(position, workUnits));
  }

  async heads(position: number, workUnits: number): Promise<BlockHead[]> {
    return this.#readHeads(`WHERE ${FOLLOWING}`, await this.#findPositionsAfter(position, workUnits));
  }

  importedHeads(position: number, { from, to }: Range): Promise<BlockHead[]> {
    return this.#readHeads(`${IMPORTED} AND position > ?`, [from, to, position]);
  }

  firstArrivalBy(position: number, time: number): Promise<number | undefined> {
    const query =
      "SELECT abs(receivedAt) FROM Block WHERE position > ? AND abs(receivedAt) <= ? ORDER BY position LIMIT 1";
    return queryValue<number>(this.database, query, [position, time]);
  }

  rewrite(blocks: Map<number, NewBlock | undefined>): Promise<void> {
    return this.database.write(async (sql) => {
      // The last block stays, although it is empty, because the position of the next block follows from it.
      const end = await readJournalEnd(sql);
      const removed = [...blocks].flatMap(([position, block]) => (block || position === end ? [] : position));
      await sql.run("DELETE FROM Block WHERE position IN ?", [removed]);
      for (const [position, block] of blocks) {
        if (!block && position !== end) continue;
        const { times, dense, data } = block ?? { ...packBlock([], 0), times: { from: 0, to: 0 } };
        await sql.run("UPDATE Block SET firstStart = ?, lastEnd = ?, dense = ?, data = ? WHERE position = ?", [
          times.from,
          times.to,
          dense,
          data,
          position,
        ]);
      }
    });
  }

  async upTo(position: number, workUnits: number): Promise<Block[]> {
    const last =
      (await queryValue<number>(this.database, "SELECT max(position) FROM Block WHERE position <= ?", [position])) ?? 0;
    return this.#readBlocks("position <= ? AND position > ? ORDER BY position DESC", [last, last - workUnits]);
  }

  at(positions: number[]): Promise<Block[]> {
    return this.#readBlocks("position IN ?", [positions]);
  }

  holding(bytes: Buffer, { from, to }: Range): Promise<Block[]> {
    return this.#readBlocks("position >= ? AND position < ? AND instr(dense, ?) > 0", [from, to, bytes]);
  }

  overlapping({ from, to }: Range): Promise<[position: number, lastEnd: number][]> {
    return this.database.plain(["position", "lastEnd"], "FROM Block WHERE lastEnd >= ? AND firstStart < ?", [from, to]);
  }

  async importedUntil({ from, to }: Range): Promise<number> {
    const rest = `FROM Block ${IMPORTED}`;
    const rows = await this.database.plain<[number, number]>(["lastEnd", "receivedAt"], rest, [from, to]);
    return rows.reduce((latest, [end, receivedAt]) => Math.max(latest, Math.min(end, -receivedAt || end)), 0);
  }

  async lastReceived(): Promise<number> {
    return (
      (await queryValue<number>(
        this.database,
        "SELECT receivedAt FROM Block WHERE receivedAt > 0 ORDER BY position DESC LIMIT 1",
      )) ?? 0
    );
  }

  async #findPositionsAfter(position: number, workUnits: number): Promise<number[]> {
    const last = await queryValue<number>(this.database, "SELECT min(position) FROM Block WHERE position >= ?", [
      position + workUnits,
    ]);
    return [position, last ?? position + workUnits];
  }

  async #readHeads(where: string, values: Bound[]): Promise<BlockHead[]> {
    const rows = await this.database.plain<[number, number, number, number, number]>(
      ["position", "firstStart", "lastEnd", "receivedAt", "length(dense) + length(data)"],
      `FROM Block ${where}`,
      values,
    );
    return rows.map(([position, from, to, receivedAt, bytes]) => ({
      position,
      times: { from, to },
      receivedAt,
      bytes,
    }));
  }

  async #readBlocks(where: string, values: Bound[]): Promise<Block[]> {
    const rows = await this.database.all<[number, number, number, Buffer, Buffer]>(
      `SELECT position, weight, receivedAt, dense, data FROM Block WHERE ${where}`,
      values,
    );
    return rows.map(([position, workUnits, receivedAt, dense, data]) => ({
      position,
      workUnits,
      receivedAt,
      dense,
      data,
    }));
  }
}
