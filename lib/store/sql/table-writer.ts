import { PARTS } from "../../ledger/measures/aggregates";
import type { Rows } from "../codec/rows";
import { IndexSegmentWriter } from "../operation-index/segment-writer";
import type { Progress } from "../partition";
import type { Range } from "../ranges";
import { encodeKept, type Kept } from "../sealing/kept";
import type { ArrivalCount } from "../stored";
import type { DeadlineWatch, KeyPage, MessageRow, Revision, Rollup, SpanFilter, TableWriter } from "../tables/tables";
import type { Sql } from "./database";
import { RowGroupWriter } from "./row-groups";
import { writeSetting } from "./settings";
import { SqlTableReader } from "./table-reader";

/** Besides its entry, a kept operation has its own row, its traces' rows and its entries in index segments. */
const LEDGER_BYTES_PER_KEPT_BYTE = 3;
const ARRIVAL_COLUMNS = ["minute", "service", "received", "resent", "late"];

/** Buffers traces and operations, so that many are written at once. Call `flush` before the commit. */
export class SqlTableWriter extends SqlTableReader<Sql> implements TableWriter {
  readonly #traces = new RowGroupWriter(this.sql, "Trace");
  readonly #operations = new RowGroupWriter(this.sql, "Operation");
  readonly #indexSegments = new IndexSegmentWriter(this.sql);

  async flush(): Promise<void> {
    await this.#traces.flush();
    await this.#operations.flush();
    if (await this.#indexSegments.flush()) this.durationClasses = undefined;
  }

  protected override async prepareSearch(): Promise<number[]> {
    await this.flush();
    return super.prepareSearch();
  }

  override async findRowsInUse(rows: number[]): Promise<Set<number>> {
    await this.flush();
    return super.findRowsInUse(rows);
  }

  override readTraces(rows: number[]): Promise<Rows> {
    return this.#traces.get(rows);
  }

  override readOperations(rows: number[]): Promise<Rows> {
    return this.#operations.get(rows);
  }

  putProgress(progress: Progress): Promise<void> {
    return writeSetting(this.sql, "progress", JSON.stringify(progress));
  }

  putKeyRun(run: number, keys: Buffer): Promise<void> {
    return this.sql.insert("KeyRun", ["run", "keys"], [run, keys]);
  }

  dropKeyRuns(): Promise<void> {
    return this.sql.run("DELETE FROM KeyRun");
  }

  async putKeyEpoch(epoch: number, filter: Buffer, pages: KeyPage[]): Promise<void> {
    await this.sql.insert("KeyFilter", ["epoch", "bits"], [epoch, filter]);
    await this.sql.insert(
      "KeyPage",
      ["slot", "keys"],
      pages.flatMap(({ slot, keys }) => [slot, keys]),
    );
  }

  putSpanFilter({ from, to, bits }: SpanFilter): Promise<void> {
    return this.sql.insert("SpanFilter", ["last", "first", "bits"], [to - 1, from, bits]);
  }

  dropSpanFilters({ from, to }: Range): Promise<void> {
    return this.sql.run("DELETE FROM SpanFilter WHERE last >= ? AND last < ?", [from, to]);
  }

  putTraces(traces: Rows): Promise<void> {
    return this.#traces.put(traces);
  }

  putOperations(operations: Rows, revisions: Revision[]): Promise<void> {
    for (const revision of revisions) this.#indexSegments.revise(revision);
    return this.#operations.put(operations);
  }

  async putWatches(ended: number[], watches: DeadlineWatch[]): Promise<void> {
    if (ended.length > 0) await this.sql.run("DELETE FROM Watch WHERE row IN ?", [ended]);
    await this.sql.insert(
      "Watch",
      ["row", "expiresAt"],
      watches.flatMap(({ row, expiresAt }) => [row, expiresAt ?? null]),
    );
  }

  putRollups(rollups: Rollup[]): Promise<void> {
    return this.sql.replace(
      "Cell",
      3,
      ["width", "bucket", "term", ...PARTS],
      rollups.flatMap(({ width, bucket, stringId, sumTables }) => [width, bucket, stringId, ...sumTables]),
    );
  }

  async countArrivals(counts: ArrivalCount[]): Promise<void> {
    if (counts.length === 0) return;
    type ArrivalRow = [number, string, number, number, number];
    const stored = await this.sql.plain<ArrivalRow>(ARRIVAL_COLUMNS, "FROM Arrival WHERE minute IN ?", [
      [...new Set(counts.map(({ minute }) => minute))],
    ]);
    const known = new Map(stored.map(([minute, service, ...own]) => [minute + service, own]));
    const values = counts.flatMap(({ minute, service, received, resent, late }) => {
      const before = known.get(minute + JSON.stringify(service)) ?? [0, 0, 0];
      return [minute, JSON.stringify(service), before[0] + received, before[1] + resent, before[2] + late];
    });
    await this.sql.replace("Arrival", 2, ARRIVAL_COLUMNS, values);
  }

  putMessages(messages: MessageRow[]): Promise<void> {
    return this.sql.insert(
      "Notice",
      ["row", "partition", "dossiers", "letters"],
      messages.flatMap(({ row, partition, records, json }) => [row, partition, records, json]),
    );
  }

  dropMessages(partition: number, upTo: number): Promise<void> {
    return this.sql.run("DELETE FROM Notice WHERE row <= ? AND partition = ?", [upTo, partition]);
  }

  putKept(kept: Kept[]): Promise<void> {
    return this.sql.replace(
      "Kept",
      1,
      ["hash", "row", "startedAt", "bytes", "json"],
      kept.flatMap(({ hash, row, operation }) => {
        if (!operation) return [hash, row, null, null, null];
        const json = encodeKept(operation);
        return [hash, row, operation.account.startedAt, LEDGER_BYTES_PER_KEPT_BYTE * json.length, json];
      }),
    );
  }

  async dropKept(hashes: number[]): Promise<void> {
    if (hashes.length > 0) await this.sql.run("DELETE FROM Kept WHERE hash IN ?", [hashes]);
  }

  dropRollups(width: number, { from, to }: Range, stringIds?: number[]): Promise<void> {
    return this.sql.run(
      `DELETE FROM Cell WHERE width = ? AND bucket >= ? AND bucket < ? ${stringIds ? "AND term IN ?" : ""}`,
      [width, from, to, ...(stringIds ? [stringIds] : [])],
    );
  }

  dropArrivals({ from, to }: Range): Promise<void> {
    return this.sql.run("DELETE FROM Arrival WHERE minute >= ? AND minute < ?", [from / 60e6, to / 60e6]);
  }

  async dropKeyEpoch(epoch: number, { from, to }: Range): Promise<void> {
    await this.sql.run("DELETE FROM KeyFilter WHERE epoch = ?", [epoch]);
    await this.sql.run("DELETE FROM KeyPage WHERE slot >= ? AND slot < ?", [from, to]);
  }
}
