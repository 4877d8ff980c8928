import { DIMENSIONS } from "../../ledger/account";
import { PARTS } from "../../ledger/tally";
import type {
  ArrivalCount,
  Cell,
  KeyPage,
  Listing,
  Notice,
  OperationRow,
  PartitionWriter,
  Progress,
  TraceRow,
} from "../store";
import type { SqlValue } from "./connection";
import { reachOf } from "./operation-indexes";
import { SqlitePartitionReader } from "./partition-reader";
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

export class SqlitePartitionWriter extends SqlitePartitionReader implements PartitionWriter {
  #lastRow: number | undefined;

  async putProgress(progress: Progress): Promise<void> {
    writeSetting(this.connection, "progress", JSON.stringify(progress));
  }

  async putKeyRun(keys: Buffer): Promise<void> {
    this.connection.run("INSERT INTO KeyRun (run, keys) VALUES (?, ?)", [null, keys]);
  }

  async dropKeyRuns(): Promise<void> {
    this.connection.run("DELETE FROM KeyRun");
  }

  async putKeyEpoch(epoch: number, filter: Buffer, pages: KeyPage[]): Promise<void> {
    this.connection.run("INSERT INTO KeyFilter (epoch, bits) VALUES (?, ?)", [epoch, filter]);
    this.#put("FAIL", "KeyPage", ["slot", "keys"], pages, ({ slot, keys }, values) => values.push(slot, keys));
  }

  async putTraces(traces: TraceRow[]): Promise<void> {
    this.#put("REPLACE", "Trace", ["row", "facts"], traces, ({ row, facts }, values) => values.push(row, facts));
  }

  async putOperations(operations: (OperationRow & { listing: Listing | undefined })[]): Promise<void> {
    this.#lastRow ??= this.connection.value<number>("SELECT max(row) FROM Operation") ?? 0;
    const last = this.#lastRow;
    await this.dropOperations(operations.map(({ row }) => row).filter((row) => row <= last));
    this.#lastRow = operations.reduce((most, { row }) => Math.max(most, row), last);
    this.#put(
      "FAIL",
      "Operation",
      ["row", "account", "dossier", ...LISTING],
      operations,
      ({ row, account, dossier, listing }, values) => {
        values.push(row, account, dossier);
        if (!listing) return values.push(...LISTING.map(() => null));
        const { startedAt, lastEventAt } = listing;
        const reach = reachOf(lastEventAt - startedAt);
        if (this.reaches?.includes(reach) === false) this.reaches.push(reach);
        values.push(reach, startedAt, lastEventAt);
        for (const term of listing.dimensions) values.push(term || null);
        return values.push(
          listing.outcome,
          listing.attempts,
          listing.signs,
          listing.cost,
          listing.work,
          listing.waste,
          listing.tiebreak,
          listing.expiresAt ?? null,
        );
      },
    );
  }

  async dropOperations(rows: number[]): Promise<void> {
    if (rows.length > 0)
      this.connection.run("DELETE FROM Operation WHERE row IN (SELECT value FROM json_each(?))", [
        JSON.stringify(rows),
      ]);
  }

  async putCells(cells: Cell[]): Promise<void> {
    this.#put(
      "REPLACE",
      "Cell",
      ["width", "bucket", "term", ...PARTS],
      cells,
      ({ width, bucket, term, sheets }, values) => values.push(width, bucket, term, ...sheets),
    );
  }

  async countArrivals(counts: ArrivalCount[]): Promise<void> {
    const sql = `INSERT INTO Arrival (minute, service, received, resent, late) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET received = received + excluded.received, resent = resent + excluded.resent, late = late + excluded.late`;
    for (const { minute, service, received, resent, late } of counts)
      this.connection.run(sql, [minute, JSON.stringify(service), received, resent, late]);
  }

  async putNotices(notices: Notice[]): Promise<void> {
    this.#put(
      "FAIL",
      "Notice",
      ["row", "partition", "dossiers", "letters"],
      notices,
      ({ row, partition, dossiers, letters }, values) => values.push(row, partition, dossiers, letters),
    );
  }

  async dropNotices(partition: number, upTo: number): Promise<void> {
    this.connection.run("DELETE FROM Notice WHERE row <= ? AND partition = ?", [upTo, partition]);
  }

  /** REPLACE is slow where writes are scattered: SQLite copies each page that the statement touches, in case it must undo it. */
  #put<T>(
    conflict: "FAIL" | "REPLACE",
    table: string,
    columns: string[],
    rows: T[],
    push: (row: T, values: SqlValue[]) => unknown,
  ): void {
    const values: SqlValue[] = [];
    for (const row of rows) push(row, values);
    this.connection.insert(`INSERT OR ${conflict} INTO ${table} (${columns})`, columns.length, values);
  }
}
