import { PARTS, type Part } from "../../ledger/tally";
import type {
  ArrivalCount,
  Cell,
  Kept,
  ListRequest,
  Notice,
  OperationRow,
  PartitionReader,
  Progress,
  Range,
  Rank,
  TermFilter,
  TraceRow,
} from "../store";
import type { Bound, Reading } from "./database";
import { listOperations } from "./operation-list";
import { accountRuns, extentOf, reachesInUse } from "./operation-scan";
import { readSetting } from "./settings";

const RANGES_TOGETHER = 8;

/** Lives for one transaction. */
export class SqlPartitionReader<S extends Reading = Reading> implements PartitionReader {
  /** The classes of reach that operations have. */
  protected reaches: number[] | undefined;

  constructor(protected readonly sql: S) {}

  async progress(): Promise<Progress> {
    return JSON.parse((await readSetting(this.sql, "progress")) as string) as Progress;
  }

  async keyPages(slots: number[]): Promise<Buffer[]> {
    const keys = slots.length > 0 ? await this.sql.joined("keys", "FROM KeyPage WHERE slot IN ?", [slots]) : undefined;
    return keys ? [keys] : [];
  }

  keyRuns(): Promise<Buffer[]> {
    return this.#blobs("SELECT keys FROM KeyRun ORDER BY run");
  }

  keyFilters(): Promise<Buffer[]> {
    return this.#blobs("SELECT bits FROM KeyFilter ORDER BY epoch");
  }

  async traces(rows: number[]): Promise<TraceRow[]> {
    const found =
      rows.length === 0
        ? []
        : await this.sql.all<[number, Buffer]>("SELECT row, facts FROM Trace WHERE row IN ?", [rows]);
    return found.map(([row, facts]) => ({ row, facts }));
  }

  async operations(rows: number[]): Promise<OperationRow[]> {
    return rows.length === 0 ? [] : this.#operations("row IN ?", [rows]);
  }

  expiring(before: number, limit: number): Promise<OperationRow[]> {
    return this.#operations("expiresAt < ? LIMIT ?", [before, limit]);
  }

  uncounted(after: number, limit: number): Promise<OperationRow[]> {
    return this.#operations(
      "reach IS NULL AND startedAt IS NULL AND lastEventAt IS NULL AND row > ? ORDER BY row LIMIT ?",
      [after, limit],
    );
  }

  async list(request: ListRequest): Promise<(OperationRow & { rank: Rank })[]> {
    const ranks = await listOperations(this.sql, await this.#reaches(), request);
    return (await this.operations([...ranks.keys()])).map((found) => ({
      ...found,
      rank: ranks.get(found.row) as Rank,
    }));
  }

  async extent(range: Range): Promise<Range | undefined> {
    return extentOf(this.sql, await this.#reaches(), range);
  }

  async *accounts(filter: TermFilter, range: Range, earlier: boolean): AsyncIterable<Buffer> {
    yield* accountRuns(this.sql, await this.#reaches(), filter, range, earlier);
  }

  async cells(width: number, term: number, buckets: Range[], parts: readonly Part[]): Promise<Cell[]> {
    const cells: Cell[] = [];
    for (let at = 0; at < buckets.length; at += RANGES_TOGETHER) {
      const some = buckets.slice(at, at + RANGES_TOGETHER);
      const one = `SELECT bucket, ${parts} FROM Cell INDEXED BY Cell_term_width_bucket_idx WHERE term = ? AND width = ? AND bucket >= ? AND bucket < ?`;
      const rows = await this.sql.all<[number, ...Buffer[]]>(
        some.map(() => one).join(" UNION ALL "),
        some.flatMap(({ from, to }) => [term, width, from, to]),
      );
      for (const [bucket, ...sheets] of rows) cells.push({ width, bucket, term, sheets });
    }
    return cells;
  }

  wholeCells(width: number, bucket: number, terms: number[]): Promise<Cell[]> {
    return this.#cells(width, "bucket = ? AND term IN ?", [bucket, terms]);
  }

  cellsBetween(width: number, { from, to }: Range): Promise<Cell[]> {
    return this.#cells(width, "bucket >= ? AND bucket < ?", [from, to]);
  }

  cellsIn(width: number, buckets: number[]): Promise<[number, number][]> {
    return this.sql.plain(["bucket", "term"], "FROM Cell WHERE width = ? AND bucket IN ?", [width, buckets]);
  }

  async arrivals({ from, to }: Range): Promise<Omit<ArrivalCount, "minute">[]> {
    const query =
      "SELECT service, sum(received), sum(resent), sum(late) FROM Arrival WHERE minute >= ? AND minute < ? GROUP BY service";
    const rows = await this.sql.all<[string, number, number, number]>(query, [
      Math.floor(from / 60e6),
      Math.ceil(to / 60e6),
    ]);
    return rows.map(([service, received, resent, late]) => ({ service: JSON.parse(service), received, resent, late }));
  }

  async notices(partition: number, after: number, limit: number): Promise<Notice[]> {
    const query = "SELECT row, dossiers, letters FROM Notice WHERE row > ? AND partition = ? ORDER BY row LIMIT ?";
    const rows = await this.sql.all<[number, Buffer, string]>(query, [after, partition, limit]);
    return rows.map(([row, dossiers, letters]) => ({ row, partition, dossiers, letters }));
  }

  async kept(after: number, limit: number): Promise<Kept[]> {
    const rows = await this.sql.plain<[number, number]>(
      ["hash", "row"],
      "FROM Kept WHERE hash > ? ORDER BY hash LIMIT ?",
      [after, limit],
    );
    return rows.map(([hash, row]) => ({ hash, row }));
  }

  async keptAmong(hashes: number[]): Promise<Set<number>> {
    return new Set(await this.#among("Kept", "hash", hashes));
  }

  async rowsInUse(rows: number[]): Promise<Set<number>> {
    return new Set([await this.#among("Trace", "row", rows), await this.#among("Operation", "row", rows)].flat());
  }

  async #among(table: string, key: string, values: number[]): Promise<number[]> {
    return values.length === 0
      ? []
      : (await this.sql.plain<[number]>([key], `FROM ${table} WHERE ${key} IN ?`, [values])).flat();
  }

  async #cells(width: number, where: string, values: Bound[]): Promise<Cell[]> {
    const rows = await this.sql.all<[number, number, ...Buffer[]]>(
      `SELECT bucket, term, ${PARTS} FROM Cell WHERE width = ? AND ${where}`,
      [width, ...values],
    );
    return rows.map(([bucket, term, ...sheets]) => ({ width, bucket, term, sheets }));
  }

  async #reaches(): Promise<number[]> {
    this.reaches ??= await reachesInUse(this.sql);
    return this.reaches;
  }

  async #blobs(query: string): Promise<Buffer[]> {
    return (await this.sql.all<[Buffer]>(query)).map(([blob]) => blob);
  }

  async #operations(where: string, values: Bound[]): Promise<OperationRow[]> {
    const rows = await this.sql.all<[number, Buffer | null, Buffer]>(
      `SELECT row, account, dossier FROM Operation WHERE ${where}`,
      values,
    );
    return rows.map(([row, account, dossier]) => ({ row, account, dossier }));
  }
}
