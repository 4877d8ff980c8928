// The SQL that reads a partition's ledger. Some stored names differ from the names in the code: `Cell` holds rollups,
// `Listing` holds index segments, `Notice` holds messages, and a `term` is a string id.

import { type AggregatePart, PARTS } from "../../ledger/measures/aggregates";
import { mapRows, type Rows } from "../codec/rows";
import { buildEdgeRequest, findTopEntries, rankOperations } from "../operation-index/list";
import { scanRows } from "../operation-index/scan";
import { readDurationClasses, selectClasses } from "../operation-index/segments";
import type { DimensionFilter, ListRequest, Progress, RankedOperation } from "../partition";
import type { Range } from "../ranges";
import { decodeKept, type Kept } from "../sealing/kept";
import type { ArrivalCount } from "../stored";
import type { MessageRow, Rollup, SpanFilter, TableReader } from "../tables/tables";
import { type Bound, queryValue, type SqlReading } from "./database";
import { listRowsBelow, readRows } from "./row-groups";
import { readSetting } from "./settings";

const RANGES_TOGETHER = 8;
const ROWS_TOGETHER = 20_000;

/** An instance lives for one transaction. */
export class SqlTableReader<S extends SqlReading = SqlReading> implements TableReader {
  protected durationClasses: number[] | undefined;

  constructor(protected readonly sql: S) {}

  async progress(): Promise<Progress> {
    return JSON.parse((await readSetting(this.sql, "progress")) as string) as Progress;
  }

  async readKeyPages(slots: number[]): Promise<Buffer[]> {
    const keys = slots.length > 0 ? await this.sql.joined("keys", "FROM KeyPage WHERE slot IN ?", [slots]) : undefined;
    return keys ? [keys] : [];
  }

  async readKeyRuns(): Promise<Buffer[]> {
    return (await this.sql.all<[Buffer]>("SELECT keys FROM KeyRun ORDER BY run")).flat();
  }

  async readKeyFilter(epoch: number): Promise<Buffer> {
    return (await queryValue<Buffer>(this.sql, "SELECT bits FROM KeyFilter WHERE epoch = ?", [epoch])) as Buffer;
  }

  async readSpanFilters(position: number, limit: number): Promise<SpanFilter[]> {
    const query = "SELECT first, last, bits FROM SpanFilter WHERE last < ? ORDER BY last DESC LIMIT ?";
    const rows = await this.sql.all<[number, number, Buffer]>(query, [position, limit]);
    return rows.map(([from, last, bits]) => ({ from, to: last + 1, bits }));
  }

  readTraces(rows: number[]): Promise<Rows> {
    return readRows(this.sql, "Trace", rows);
  }

  readOperations(rows: number[]): Promise<Rows> {
    return readRows(this.sql, "Operation", rows);
  }

  async listExpiredRows(before: number, limit: number): Promise<number[]> {
    return (await this.sql.plain<[number]>(["row"], "FROM Watch WHERE expiresAt < ? LIMIT ?", [before, limit])).flat();
  }

  async listUncountedRows(after: number, limit: number): Promise<number[]> {
    const rest = "FROM Watch WHERE expiresAt IS NULL AND row > ? ORDER BY row LIMIT ?";
    return (await this.sql.plain<[number]>(["row"], rest, [after, limit])).flat();
  }

  async list(request: ListRequest): Promise<RankedOperation[]> {
    const classes = selectClasses(await this.prepareSearch(), request.background !== undefined);
    const top = await findTopEntries(this.sql, classes, request);
    return rankOperations(top, await this.readOperations(top.map(({ row }) => row)), request);
  }

  async listOldest(range: Range, limit: number): Promise<{ row: number; startedAt: number }[]> {
    const top = await findTopEntries(this.sql, await this.prepareSearch(), buildEdgeRequest(range, "oldest", limit));
    return top.map(({ row, start }) => ({ row, startedAt: -start }));
  }

  async extent(range: Range, background = false): Promise<Range | undefined> {
    const classes = selectClasses(await this.prepareSearch(), background);
    const [first] = await findTopEntries(this.sql, classes, buildEdgeRequest(range, "oldest", 1));
    const [last] = first ? await findTopEntries(this.sql, classes, buildEdgeRequest(range, "started", 1)) : [];
    return first && last && { from: -first.start, to: last.start + 1 };
  }

  async *scanOperations(
    filter: DimensionFilter,
    ranges: Range[],
    includesEarlier: boolean,
    background = false,
  ): AsyncIterable<Rows> {
    const classes = selectClasses(await this.prepareSearch(), background);
    for await (const rows of scanRows(this.sql, classes, filter, ranges, includesEarlier))
      yield readRows(this.sql, "Operation", rows);
  }

  async readRollups(
    width: number,
    stringId: number,
    buckets: Range[],
    parts: readonly AggregatePart[],
    largest?: number,
  ): Promise<Rollup[]> {
    const fits = `${parts.map((part) => `length(${part})`).join(" + ")} <= ${largest}`;
    const sumTables = largest === undefined ? parts : parts.map((part) => `CASE WHEN ${fits} THEN ${part} END`);
    const rollups: Rollup[] = [];
    for (let at = 0; at < buckets.length; at += RANGES_TOGETHER) {
      const some = buckets.slice(at, at + RANGES_TOGETHER);
      const select = `SELECT bucket, ${sumTables} FROM Cell INDEXED BY Cell_term_width_bucket_idx WHERE term = ? AND width = ? AND bucket >= ? AND bucket < ?`;
      const rows = await this.sql.all<[number, ...Buffer[]]>(
        some.map(() => select).join(" UNION ALL "),
        some.flatMap(({ from, to }) => [stringId, width, from, to]),
      );
      for (const [bucket, ...own] of rows)
        rollups.push({ width, bucket, stringId, sumTables: own[0] === null ? [] : own });
    }
    return rollups;
  }

  async readWholeRollups(width: number, bucket: number, stringIds: number[]): Promise<Rollup[]> {
    const query = `SELECT term, ${PARTS} FROM Cell WHERE width = ? AND bucket = ? AND term IN ?`;
    const rows = await this.sql.all<[number, ...Buffer[]]>(query, [width, bucket, stringIds]);
    return rows.map(([stringId, ...sumTables]) => ({ width, bucket, stringId, sumTables }));
  }

  listRollups(width: number, buckets: number[]): Promise<[number, number][]> {
    return this.sql.plain(["bucket", "term"], "FROM Cell WHERE width = ? AND bucket IN ?", [width, buckets]);
  }

  async sumArrivals({ from, to }: Range): Promise<Omit<ArrivalCount, "minute">[]> {
    const query =
      "SELECT service, sum(received), sum(resent), sum(late) FROM Arrival WHERE minute >= ? AND minute < ? GROUP BY service";
    const rows = await this.sql.all<[string, number, number, number]>(query, [
      Math.floor(from / 60e6),
      Math.ceil(to / 60e6),
    ]);
    return rows.map(([service, received, resent, late]) => ({ service: JSON.parse(service), received, resent, late }));
  }

  async readMessages(partition: number, after: number, limit: number): Promise<MessageRow[]> {
    const query = "SELECT row, dossiers, letters FROM Notice WHERE row > ? AND partition = ? ORDER BY row LIMIT ?";
    const rows = await this.sql.all<[number, Buffer, string]>(query, [after, partition, limit]);
    return rows.map(([row, records, json]) => ({ row, partition, records, json }));
  }

  listKept(after: number, limit: number): Promise<Kept[]> {
    return this.#readKept("hash > ? ORDER BY hash LIMIT ?", [after, limit]);
  }

  async findKept(hashes: number[]): Promise<Map<number, Kept>> {
    const found = hashes.length === 0 ? [] : await this.#readKept("hash IN ?", [hashes]);
    return new Map(found.map((kept) => [kept.hash, kept]));
  }

  async measureKept(): Promise<{ minute: number; bytes: number }[]> {
    const query = "SELECT startedAt / 60000000, sum(bytes) FROM Kept WHERE startedAt IS NOT NULL GROUP BY 1";
    return (await this.sql.all<[number, number]>(query)).map(([minute, bytes]) => ({ minute, bytes }));
  }

  async listRowsBelow(row: number, limit: number): Promise<number[]> {
    await this.prepareSearch();
    return listRowsBelow(this.sql, row, limit);
  }

  async findRowsInUse(rows: number[]): Promise<Set<number>> {
    const used = new Set<number>();
    for (const left = rows.toSorted((a, b) => a - b); left.length > 0; ) {
      const some = left.splice(-ROWS_TOGETHER);
      for (const table of ["Trace", "Operation"] as const)
        mapRows(await readRows(this.sql, table, some), ({ row }) => used.add(row));
    }
    return used;
  }

  /** Call this before reading index segments. Returns the duration classes that have any operation. */
  protected async prepareSearch(): Promise<number[]> {
    this.durationClasses ??= await readDurationClasses(this.sql);
    return this.durationClasses;
  }

  async #readKept(where: string, values: Bound[]): Promise<Kept[]> {
    const rows = await this.sql.plain<[number, number, string | null]>(
      ["hash", "row", "json"],
      `FROM Kept WHERE ${where}`,
      values,
    );
    return rows.map(([hash, row, json]) => ({ hash, row, operation: json === null ? undefined : decodeKept(json) }));
  }
}
