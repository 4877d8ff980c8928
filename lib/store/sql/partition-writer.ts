import { DIMENSIONS } from "../../ledger/account";
import { PARTS } from "../../ledger/tally";
import type {
  ArrivalCount,
  Cell,
  Kept,
  KeyPage,
  Listing,
  Notice,
  OperationRow,
  PartitionWriter,
  Progress,
  Range,
  TraceRow,
} from "../store";
import { firstOf, type Sql, type SqlValue } from "./database";
import { reachOf } from "./operation-indexes";
import { SqlPartitionReader } from "./partition-reader";
import { writeSetting } from "./settings";

const LISTING = [
  "reach",
  "startedAt",
  "lastEventAt",
  ...DIMENSIONS,
  "outcome",
  "attempts",
  "signs",
  "cost",
  "work",
  "waste",
  "tiebreak",
  "expiresAt",
];
const ARRIVAL = ["minute", "service", "received", "resent", "late"];

export class SqlPartitionWriter extends SqlPartitionReader<Sql> implements PartitionWriter {
  readonly #lastRows = new Map<string, number>();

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

  async putTraces(traces: TraceRow[]): Promise<void> {
    const values: SqlValue[] = [];
    for (const { row, facts } of traces) values.push(row, facts);
    await this.#makeRoom("Trace", traces);
    await this.sql.insert("Trace", ["row", "facts"], values);
  }

  async putOperations(operations: (OperationRow & { listing: Listing | undefined })[]): Promise<void> {
    const values: SqlValue[] = [];
    for (const { row, account, dossier, listing } of operations) {
      values.push(row, account, dossier);
      if (!listing) {
        values.push(...LISTING.map(() => null));
        continue;
      }
      const { startedAt, lastEventAt } = listing;
      const reach = reachOf(lastEventAt - startedAt);
      if (this.reaches?.includes(reach) === false) this.reaches.push(reach);
      values.push(reach, startedAt, lastEventAt);
      for (const term of listing.dimensions) values.push(term || null);
      values.push(
        listing.outcome,
        listing.attempts,
        listing.signs,
        listing.cost,
        listing.work,
        listing.waste,
        listing.tiebreak,
        listing.expiresAt ?? null,
      );
    }
    await this.#makeRoom("Operation", operations);
    await this.sql.insert("Operation", ["row", "account", "dossier", ...LISTING], values);
  }

  dropOperations(rows: number[]): Promise<void> {
    return this.#drop("Operation", rows);
  }

  putCells(cells: Cell[]): Promise<void> {
    return this.sql.replace(
      "Cell",
      3,
      ["width", "bucket", "term", ...PARTS],
      cells.flatMap(({ width, bucket, term, sheets }) => [width, bucket, term, ...sheets]),
    );
  }

  async countArrivals(counts: ArrivalCount[]): Promise<void> {
    if (counts.length === 0) return;
    type Row = [number, string, number, number, number];
    const stored = await this.sql.plain<Row>(ARRIVAL, "FROM Arrival WHERE minute IN ?", [
      [...new Set(counts.map(({ minute }) => minute))],
    ]);
    const known = new Map(stored.map(([minute, service, ...own]) => [minute + service, own]));
    const values = counts.flatMap(({ minute, service, received, resent, late }) => {
      const before = known.get(minute + JSON.stringify(service)) ?? [0, 0, 0];
      return [minute, JSON.stringify(service), before[0] + received, before[1] + resent, before[2] + late];
    });
    await this.sql.replace("Arrival", 2, ARRIVAL, values);
  }

  putNotices(notices: Notice[]): Promise<void> {
    return this.sql.insert(
      "Notice",
      ["row", "partition", "dossiers", "letters"],
      notices.flatMap(({ row, partition, dossiers, letters }) => [row, partition, dossiers, letters]),
    );
  }

  dropNotices(partition: number, upTo: number): Promise<void> {
    return this.sql.run("DELETE FROM Notice WHERE row <= ? AND partition = ?", [upTo, partition]);
  }

  putKept(kept: Kept[]): Promise<void> {
    return this.sql.replace(
      "Kept",
      1,
      ["hash", "row"],
      kept.flatMap(({ hash, row }) => [hash, row]),
    );
  }

  async dropKept(hashes: number[]): Promise<void> {
    if (hashes.length > 0) await this.sql.run("DELETE FROM Kept WHERE hash IN ?", [hashes]);
  }

  dropTraces(rows: number[]): Promise<void> {
    return this.#drop("Trace", rows);
  }

  dropCells(width: number, { from, to }: Range, terms?: number[]): Promise<void> {
    return this.sql.run(
      `DELETE FROM Cell WHERE width = ? AND bucket >= ? AND bucket < ? ${terms ? "AND term IN ?" : ""}`,
      [width, from, to, ...(terms ? [terms] : [])],
    );
  }

  dropArrivals({ from, to }: Range): Promise<void> {
    return this.sql.run("DELETE FROM Arrival WHERE minute >= ? AND minute < ?", [from / 60e6, to / 60e6]);
  }

  async dropKeyEpoch(epoch: number, { from, to }: Range): Promise<void> {
    await this.sql.run("DELETE FROM KeyFilter WHERE epoch = ?", [epoch]);
    await this.sql.run("DELETE FROM KeyPage WHERE slot >= ? AND slot < ?", [from, to]);
  }

  async #drop(table: string, rows: number[]): Promise<void> {
    if (rows.length > 0) await this.sql.run(`DELETE FROM ${table} WHERE row IN ?`, [rows]);
  }

  /** Most rows are new, and beyond the last, so it is quicker to drop the few that are not than to replace them all. */
  async #makeRoom(table: string, coming: { row: number }[]): Promise<void> {
    if (coming.length === 0) return;
    const last = this.#lastRows.get(table) ?? (await firstOf<number>(this.sql, `SELECT max(row) FROM ${table}`)) ?? 0;
    await this.#drop(
      table,
      coming.map(({ row }) => row).filter((row) => row <= last),
    );
    this.#lastRows.set(
      table,
      coming.reduce((most, { row }) => Math.max(most, row), last),
    );
  }
}
