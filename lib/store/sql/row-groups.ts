import { ByteWriter } from "../../spans/bytes";
import { copyRows, openRow, RowReader, type Rows } from "../codec/rows";
import { queryValue, type Sql, type SqlReading, type SqlValue } from "./database";

// A database takes far longer over a row of its own than over a few hundred more bytes, so neighbouring traces or
// operations are stored together, as a bundle. A large one would make its neighbours slow to read and write. It is
// left empty in its bundle, and stored alone under its row negated.

type GroupedTable = "Trace" | "Operation";

/** One for each bit of a word. */
const ROW_GROUP_ROWS = 32;
const LARGE_BYTES = 4096;
const MOST_HELD = 1024;
/** About a megabyte. */
const ROW_GROUPS_TOGETHER = 200;
const COLUMNS = ["bundle", "contents"];
const NONE: Rows = Buffer.alloc(0);

const rowGroupOf = (row: number): number => Math.floor(row / ROW_GROUP_ROWS);
const bitOf = (row: number): number => 1 << (row & (ROW_GROUP_ROWS - 1));

const stored = async (sql: SqlReading, table: GroupedTable, rowGroups: number[]): Promise<Rows> =>
  (rowGroups.length > 0 && (await sql.joined("contents", `FROM ${table} WHERE bundle IN ?`, [rowGroups]))) || NONE;

async function gather(rows: number[], load: (rowGroups: number[]) => Promise<Rows[]>): Promise<Rows> {
  if (rows.length === 0) return NONE;
  const wanted = new Map<number, number>();
  for (const row of rows) wanted.set(rowGroupOf(row), (wanted.get(rowGroupOf(row)) ?? 0) | bitOf(row));
  const found = new ByteWriter(256);
  const large: number[] = [];
  for (const rowGroups = [...wanted.keys()]; rowGroups.length > 0; ) {
    for (const contents of await load(rowGroups.splice(0, ROW_GROUPS_TOGETHER))) {
      for (const reader = new RowReader(contents); reader.next(); ) {
        const { row, from, to } = reader;
        if (!((wanted.get(rowGroupOf(row)) as number) & bitOf(row))) continue;
        if (reader.isEmpty) large.push(-row);
        else found.copy(contents, from, to);
      }
    }
  }
  return large.length > 0 ? Buffer.concat([found.take(), ...(await load(large))]) : found.take();
}

export const readRows = (sql: SqlReading, table: GroupedTable, rows: number[]): Promise<Rows> =>
  gather(rows, async (rowGroups) => [await stored(sql, table, rowGroups)]);

/** Every row of the next bundles below `row`, of traces and operations alike, the highest first. */
export async function rowsBelow(sql: SqlReading, row: number, limit: number): Promise<number[]> {
  const most = Math.ceil(limit / ROW_GROUP_ROWS);
  const found = new Set<number>();
  for (const table of ["Trace", "Operation"]) {
    const rest = `FROM ${table} WHERE bundle >= 0 AND bundle <= ? ORDER BY bundle DESC LIMIT ?`;
    for (const [rowGroup] of await sql.plain<[number]>(["bundle"], rest, [rowGroupOf(row - 1), most]))
      found.add(rowGroup);
  }
  const rowGroups = [...found].sort((a, b) => b - a).slice(0, most);
  return rowGroups.flatMap((rowGroup) =>
    Array.from({ length: ROW_GROUP_ROWS }, (_, at) => (rowGroup + 1) * ROW_GROUP_ROWS - 1 - at),
  );
}

/** Rows that follow one another, and belong in one bundle. */
interface RowRun {
  rowGroup: number;
  from: number;
  to: number;
  /** A bit for each of its rows. */
  rows: number;
  /** None of them is large, or is to go. */
  plain: boolean;
}

function stretchesOf(rows: Rows, rowGroupFor: (row: number) => number): RowRun[] {
  const stretches: RowRun[] = [];
  let last: RowRun | undefined;
  for (const reader = new RowReader(rows); reader.next(); ) {
    const { row, from, to } = reader;
    const rowGroup = rowGroupFor(row);
    if (last?.rowGroup !== rowGroup) {
      last = { rowGroup, from, to, rows: 0, plain: true };
      stretches.push(last);
    }
    last.to = to;
    last.rows |= bitOf(row);
    last.plain &&= !reader.isEmpty && to - from < LARGE_BYTES;
  }
  return stretches;
}

/** Changes one table within one transaction. What it has read or changed it holds until it is flushed. */
export class RowGroupWriter {
  readonly #held = new Map<number, Rows>();
  readonly #changed = new Set<number>();
  readonly #bytes = new ByteWriter(8192);
  /** The last bundle in the table, and the last anywhere. Most rows are new, and beyond both. */
  #ends: { stored: number; held: number } | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly table: GroupedTable,
  ) {}

  async get(rows: number[]): Promise<Rows> {
    const last = rows.length > 0 ? (await this.#end()).held : 0;
    return gather(
      rows.filter((row) => rowGroupOf(row) <= last),
      async (rowGroups) => {
        await this.#load(rowGroups);
        return rowGroups.map((rowGroup) => this.#held.get(rowGroup) ?? NONE);
      },
    );
  }

  async put(rows: Rows): Promise<void> {
    if (rows.length === 0) return;
    const ends = await this.#end();
    const stretches = stretchesOf(rows, rowGroupOf);
    await this.#load(stretches.map(({ rowGroup }) => rowGroup));
    for (const stretch of stretches) {
      const { rowGroup, from, to, plain } = stretch;
      const [before = NONE, added] = [this.#held.get(rowGroup), rows.subarray(from, to)];
      this.#change(rowGroup, plain && before.length === 0 ? added : this.#merged(before, added, stretch.rows));
      ends.held = Math.max(ends.held, rowGroup);
    }
    if (this.#held.size > MOST_HELD) await this.flush();
  }

  async flush(): Promise<void> {
    if (this.#changed.size > 0) {
      const ends = await this.#end();
      const [fresh, known, emptied]: [SqlValue[], SqlValue[], number[]] = [[], [], []];
      for (const rowGroup of [...this.#changed].sort((a, b) => a - b)) {
        const contents = this.#held.get(rowGroup) as Rows;
        if (contents.length === 0) emptied.push(rowGroup);
        else (rowGroup > Math.max(0, ends.stored) ? fresh : known).push(rowGroup, contents);
      }
      if (emptied.length > 0) await this.sql.run(`DELETE FROM ${this.table} WHERE bundle IN ?`, [emptied]);
      await this.sql.replace(this.table, 1, COLUMNS, known);
      await this.sql.insert(this.table, COLUMNS, fresh);
      ends.stored = ends.held;
    }
    this.#held.clear();
    this.#changed.clear();
  }

  #change(rowGroup: number, contents: Rows): void {
    this.#held.set(rowGroup, contents);
    this.#changed.add(rowGroup);
  }

  #merged(before: Rows, added: Rows, replaced: number): Rows {
    const bytes = this.#bytes;
    copyRows(bytes, new RowReader(before), ({ row, isEmpty }) => {
      const isReplaced = (replaced & bitOf(row)) !== 0;
      if (isReplaced && isEmpty) this.#change(-row, NONE);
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
    const ends = await this.#end();
    const missing = rowGroups.filter((rowGroup) => rowGroup <= ends.stored && !this.#held.has(rowGroup));
    const rows = await stored(this.sql, this.table, missing);
    // Large ones are asked for by themselves.
    const rowGroupFor = (missing[0] ?? 0) < 0 ? (row: number): number => -row : rowGroupOf;
    for (const rowGroup of missing) this.#held.set(rowGroup, NONE);
    for (const { rowGroup, from, to } of stretchesOf(rows, rowGroupFor))
      this.#held.set(rowGroup, rows.subarray(from, to));
  }

  async #end(): Promise<{ stored: number; held: number }> {
    if (!this.#ends) {
      const last = (await queryValue<number>(this.sql, `SELECT max(bundle) FROM ${this.table}`)) ?? -1;
      this.#ends = { stored: last, held: last };
    }
    return this.#ends;
  }
}
