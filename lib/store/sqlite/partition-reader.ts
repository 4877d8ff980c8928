import type { Part } from "../../ledger/tally";
import type {
  ArrivalCount,
  Cell,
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
import { type Connection, LISTED, type SqlValue } from "./connection";
import { listOperations } from "./operation-list";
import { accountRuns, extentOf, reachesInUse } from "./operation-scan";
import { readSetting } from "./settings";

/** Lives for one transaction. */
export class SqlitePartitionReader implements PartitionReader {
  /** The classes of reach that operations have.  */
  protected reaches: number[] | undefined;

  constructor(protected readonly connection: Connection) {}

  async progress(): Promise<Progress> {
    return JSON.parse(readSetting(this.connection, "progress") as string) as Progress;
  }

  async keyPages(slots: number[]): Promise<Buffer[]> {
    return this.#blobs(
      `SELECT CAST(group_concat(keys, '') AS BLOB) FROM KeyPage WHERE slot IN ${LISTED} HAVING count(*)`,
      [JSON.stringify(slots)],
    );
  }

  async keyRuns(): Promise<Buffer[]> {
    return this.#blobs("SELECT keys FROM KeyRun");
  }

  async keyFilters(): Promise<Buffer[]> {
    return this.#blobs("SELECT bits FROM KeyFilter ORDER BY epoch");
  }

  async traces(rows: number[]): Promise<TraceRow[]> {
    if (rows.length === 0) return [];
    return this.connection
      .all<[number, Buffer]>(`SELECT row, facts FROM Trace WHERE row IN ${LISTED}`, [JSON.stringify(rows)])
      .map(([row, facts]) => ({ row, facts }));
  }

  async operations(rows: number[]): Promise<OperationRow[]> {
    return rows.length === 0 ? [] : this.#operations(`row IN ${LISTED}`, [JSON.stringify(rows)]);
  }

  async expiring(before: number, limit: number): Promise<OperationRow[]> {
    return this.#operations("expiresAt < ? LIMIT ?", [before, limit]);
  }

  async list(request: ListRequest): Promise<(OperationRow & { rank: Rank })[]> {
    return listOperations(this.connection, this.#reaches(), request);
  }

  async extent(range: Range): Promise<Range | undefined> {
    return extentOf(this.connection, this.#reaches(), range);
  }

  accounts(filter: TermFilter, range: Range, earlier: boolean): AsyncIterable<Buffer> {
    return accountRuns(this.connection, this.#reaches(), filter, range, earlier);
  }

  async cells(width: number, term: number, buckets: Range[], parts: readonly Part[]): Promise<Cell[]> {
    const rows = this.connection.all<[number, ...Buffer[]]>(
      `SELECT bucket, ${parts} FROM json_each(?) AS wanted CROSS JOIN Cell INDEXED BY Cell_term_width_bucket_idx
       WHERE term = ? AND width = ? AND bucket >= wanted.value ->> 0 AND bucket < wanted.value ->> 1`,
      [JSON.stringify(buckets.map(({ from, to }) => [from, to])), term, width],
    );
    return rows.map(([bucket, ...sheets]) => ({ width, bucket, term, sheets }));
  }

  async cellsIn(width: number, buckets: number[]): Promise<[number, number][]> {
    const sql = `SELECT json_group_array(json_array(bucket, term)) FROM Cell WHERE width = ? AND bucket IN ${LISTED}`;
    return this.connection.json(sql, [width, JSON.stringify(buckets)]);
  }

  async arrivals({ from, to }: Range): Promise<Omit<ArrivalCount, "minute">[]> {
    const sql =
      "SELECT service, sum(received), sum(resent), sum(late) FROM Arrival WHERE minute > ? AND minute < ? GROUP BY service";
    const rows = this.connection.all<[string, number, number, number]>(sql, [from / 60e6 - 1, to / 60e6]);
    return rows.map(([service, received, resent, late]) => ({ service: JSON.parse(service), received, resent, late }));
  }

  async notices(partition: number, after: number, limit: number): Promise<Notice[]> {
    const sql = "SELECT row, dossiers, letters FROM Notice WHERE row > ? AND partition = ? ORDER BY row LIMIT ?";
    return this.connection
      .all<[number, Buffer, string]>(sql, [after, partition, limit])
      .map(([row, dossiers, letters]) => ({ row, partition, dossiers, letters }));
  }

  #reaches(): number[] {
    this.reaches ??= reachesInUse(this.connection);
    return this.reaches;
  }

  #blobs(sql: string, values: SqlValue[] = []): Buffer[] {
    return this.connection.all<[Buffer]>(sql, values).map(([blob]) => blob);
  }

  #operations(where: string, values: SqlValue[]): OperationRow[] {
    const rows = this.connection.all<[number, Buffer | null, Buffer]>(
      `SELECT row, account, dossier FROM Operation WHERE ${where}`,
      values,
    );
    return rows.map(([row, account, dossier]) => ({ row, account, dossier }));
  }
}
