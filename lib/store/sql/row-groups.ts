import { ByteWriter } from "../../spans/bytes";
import { copyRows, openRow, RowReader, type Rows } from "../codec/rows";
import { queryValue, type Sql, type SqlReading, type SqlValue } from "./database";

// A database spends far more time on an extra row than on a few hundred extra bytes. So neighbouring traces or
// operations are stored together, as a row group, which the tables call a `bundle`. A large row would make its
// neighbours slow to read and write. It is therefore left empty in its group, and stored alone under its negated
// number.

type GroupedTable = "Trace" | "Operation";

/** A group has one row for each bit of a 32-bit word. */
const ROWS_PER_GROUP = 32;
const LARGE_BYTES = 4096;
const MOST_BUFFERED = 1024;
/** This many groups take about a megabyte. */
const ROW_GROUPS_TOGETHER = 200;
const COLUMNS = ["bundle", "contents"];
const NO_ROWS: Rows = Buffer.alloc(0);

const toRowGroup = (row: number): number => Math.floor(row / ROWS_PER_GROUP);
const toRowBit = (row: number): number => 1 << (row & (ROWS_PER_GROUP - 1));

const readGroups = async (sql: SqlReading, table: GroupedTable, rowGroups: number[]): Promise<Rows> =>
  (rowGroups.length > 0 && (await sql.joined("contents", `FROM ${table} WHERE bundle IN ?`, [rowGroups]))) || NO_ROWS;

async function collectRows(rows: number[], load: (rowGroups: number[]) => Promise<Rows[]>): Promise<Rows> {
  if (rows.length === 0) return NO_ROWS;
  const wanted = new Map<number, number>();
  for (const row of rows) wanted.set(toRowGroup(row), (wanted.get(toRowGroup(row)) ?? 0) | toRowBit(row));
  const found = new ByteWriter(256);
  const large: number[] = [];
  for (const rowGroups = [...wanted.keys()]; rowGroups.length > 0; ) {
    for (const contents of await load(rowGroups.splice(0, ROW_GROUPS_TOGETHER))) {
      for (const reader = new RowReader(contents); reader.next(); ) {
        const { row, from, to } = reader;
        if (!((wanted.get(toRowGroup(row)) as number) & toRowBit(row))) continue;
        if (reader.isEmpty) large.push(-row);
        else found.copy(contents, from, to);
      }
    }
  }
  return large.length > 0 ? Buffer.concat([found.take(), ...(await load(large))]) : found.take();
}

export const readRows = (sql: SqlReading, table: GroupedTable, rows: number[]): Promise<Rows> =>
  collectRows(rows, async (rowGroups) => [await readGroups(sql, table, rowGroups)]);

/** Returns every row number of the next groups below `row`, of traces and of operations, highest first. */
export async function listRowsBelow(sql: SqlReading, row: number, limit: number): Promise<number[]> {
  const most = Math.ceil(limit / ROWS_PER_GROUP);
  const found = new Set<number>();
  for (const table of ["Trace", "Operation"]) {
    const rest = `FROM ${table} WHERE bundle >= 0 AND bundle <= ? ORDER BY bundle DESC LIMIT ?`;
    for (const [rowGroup] of await sql.plain<[number]>(["bundle"], rest, [toRowGroup(row - 1), most]))
      found.add(rowGroup);
  }
  const rowGroups = [...found].sort((a, b) => b - a).slice(0, most);
  return rowGroups.flatMap((rowGroup) =>
    Array.from({ length: ROWS_PER_GROUP }, (_, at) => (rowGroup + 1) * ROWS_PER_GROUP - 1 - at),
  );
}

/** Consecutive encoded rows that belong to the same group. */
interface RowRun {
  rowGroup: number;
  from: number;
  to: number;
  /** Has one bit set for each row in the run. */
  rows: number;
  /** True if no row in the run is large or is a removal. */
  isSimple: boolean;
}

function splitIntoRuns(rows: Rows, findGroup: (row: number) => number): RowRun[] {
  const runs: RowRun[] = [];
  let last: RowRun | undefined;
  for (const reader = new RowReader(rows); reader.next(); ) {
    const { row, from, to } = reader;
    const rowGroup = findGroup(row);
    if (last?.rowGroup !== rowGroup) {
      last = { rowGroup, from, to, rows: 0, isSimple: true };
      runs.push(last);
    }
    last.to = to;
    last.rows |= toRowBit(row);
    last.isSimple &&= !reader.isEmpty && to - from < LARGE_BYTES;
  }
  return runs;
}

/** Changes one table within one transaction. It buffers the groups that it has read or changed until it is flushed. */
export class RowGroupWriter {
  readonly #buffered = new Map<number, Rows>();
  readonly #changed = new Set<number>();
  readonly #bytes = new ByteWriter(8192);
  /**
   * The last group in the table, and the last group including the buffered ones. Most rows are new and lie beyond both,
   * so no read is needed for them.
   */
  #ends: { stored: number; held: number } | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly table: GroupedTable,
  ) {}

  async get(rows: number[]): Promise<Rows> {
    const last = rows.length > 0 ? (await this.#readEnds()).held : 0;
    return collectRows(
      rows.filter((row) => toRowGroup(row) <= last),
      async (rowGroups) => {
        await this.#load(rowGroups);
        return rowGroups.map((rowGroup) => this.#buffered.get(rowGroup) ?? NO_ROWS);
      },
    );
  }

  async put(rows: Rows): Promise<void> {
    if (rows.length === 0) return;
    const ends = await this.#readEnds();
    const runs = splitIntoRuns(rows, toRowGroup);
    await this.#load(runs.map(({ rowGroup }) => rowGroup));
    for (const run of runs) {
      const { rowGroup, from, to, isSimple } = run;
      const [before = NO_ROWS, added] = [this.#buffered.get(rowGroup), rows.subarray(from, to)];
      this.#change(rowGroup, isSimple && before.length === 0 ? added : this.#merge(before, added, run.rows));
      ends.held = Math.max(ends.held, rowGroup);
    }
    if (this.#buffered.size > MOST_BUFFERED) await this.flush();
  }

  async flush(): Promise<void> {
    if (this.#changed.size > 0) {
      const ends = await this.#readEnds();
      const [fresh, known, emptied]: [SqlValue[], SqlValue[], number[]] = [[], [], []];
      for (const rowGroup of [...this.#changed].sort((a, b) => a - b)) {
        const contents = this.#buffered.get(rowGroup) as Rows;
        if (contents.length === 0) emptied.push(rowGroup);
        else (rowGroup > Math.max(0, ends.stored) ? fresh : known).push(rowGroup, contents);
      }
      if (emptied.length > 0) await this.sql.run(`DELETE FROM ${this.table} WHERE bundle IN ?`, [emptied]);
      await this.sql.replace(this.table, 1, COLUMNS, known);
      await this.sql.insert(this.table, COLUMNS, fresh);
      ends.stored = ends.held;
    }
    this.#buffered.clear();
    this.#changed.clear();
  }

  #change(rowGroup: number, contents: Rows): void {
    this.#buffered.set(rowGroup, contents);
    this.#changed.add(rowGroup);
  }

  #merge(before: Rows, added: Rows, replaced: number): Rows {
    const bytes = this.#bytes;
    copyRows(bytes, new RowReader(before), ({ row, isEmpty }) => {
      const isReplaced = (replaced & toRowBit(row)) !== 0;
      if (isReplaced && isEmpty) this.#change(-row, NO_ROWS);
      return isReplaced;
    });
    for (const reader = new RowReader(added); reader.next(); ) {
      const { row, from, to } = reader;
      if (to - from >= LARGE_BYTES) {
        this.#change(-row, added.subarray(from, to));
        bytes.close(openRow(bytes, row));
      } else if (!reader.isEmpty) bytes.copy(added, from, to);
    }
    return bytes.take();
  }

  async #load(rowGroups: number[]): Promise<void> {
    const ends = await this.#readEnds();
    const missing = rowGroups.filter((rowGroup) => rowGroup <= ends.stored && !this.#buffered.has(rowGroup));
    const rows = await readGroups(this.sql, this.table, missing);
    // Large rows are always requested in a call of their own, with negated numbers.
    const findGroup = (missing[0] ?? 0) < 0 ? (row: number): number => -row : toRowGroup;
    for (const rowGroup of missing) this.#buffered.set(rowGroup, NO_ROWS);
    for (const { rowGroup, from, to } of splitIntoRuns(rows, findGroup))
      this.#buffered.set(rowGroup, rows.subarray(from, to));
  }

  async #readEnds(): Promise<{ stored: number; held: number }> {
    if (!this.#ends) {
      const last = (await queryValue<number>(this.sql, `SELECT max(bundle) FROM ${this.table}`)) ?? -1;
      this.#ends = { stored: last, held: last };
    }
    return this.#ends;
  }
}
