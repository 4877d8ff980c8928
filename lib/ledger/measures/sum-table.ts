const SLAB = 8192;
/** A table with fewer values than this grows fourfold. */
const QUICK_GROWTH = 200;
/** Added to a key, so that 0 marks a free place. */
const TAKEN = 0.5;

const NO_TABLE = new Float64Array(1);

/** Sheets are many and mostly small, so their tables are cut from shared arrays. */
const slab = { values: NO_TABLE, used: 0 };

/** Rows of sums under whole keys. Sheets add up in any order, and a contribution can be taken out again. */
export class SumTable {
  /** From `first` to `end` is a hash table. Each place in it has a key, and then a row. */
  values = NO_TABLE;
  first = 0;
  end = 0;
  size = 0;
  /** Where the row is that `add` adds to. */
  start = 0;
  #shift = 32;
  #multiplier = 0;

  constructor(readonly width: number) {}

  /** Chooses the row that `add` adds to. */
  at(key: number): this {
    const place = this.#homeOf(key);
    this.start = 1 + (this.values[place] === key + TAKEN ? place : this.#find(key));
    return this;
  }

  add(column: number, amount: number): void {
    (this.values[this.start + column] as number) += amount;
  }

  /** Makes room at once for this many rows in all. */
  expect(rows: number): void {
    let shift = this.#shift;
    while (!this.#hasRoomFor(rows, shift)) shift--;
    if (shift < this.#shift) this.#grow(shift);
  }

  get bytes(): number {
    return 8 * (this.end - this.first);
  }

  /** Keeps its table, to be filled again, unless that is large and was mostly empty. */
  clear(): void {
    // Each clearing and each visit takes as long as the table is large, however few rows it has.
    if (this.end - this.first > SLAB && this.#hasRoomFor(8 * this.size, this.#shift))
      [this.values, this.first, this.end, this.#shift] = [NO_TABLE, 0, 0, 32];
    this.values.fill(0, this.first, this.end);
    this.size = 0;
  }

  /** In no order. A row runs from `start` in `values`. */
  visit(each: (key: number, start: number) => void): void {
    const { values, end, width } = this;
    for (let place = this.first; place < end; place += 1 + width)
      if (values[place] !== 0) each((values[place] as number) - TAKEN, place + 1);
  }

  addSumTable(other: SumTable): void {
    const { values } = other;
    this.expect(other.size);
    other.visit((key, start) => {
      this.at(key);
      for (let column = 0; column < other.width; column++) this.add(column, values[start + column] as number);
    });
  }

  /** 0 if there is no such row. */
  valueAt(key: number, column: number): number {
    return this.size > 0 ? (this.values[this.#placeOf(key) + 1 + column] as number) : 0;
  }

  /** A copy of a row. */
  peek(key: number): number[] {
    const row = new Array<number>(this.width).fill(0);
    const start = this.size > 0 ? this.#placeOf(key) + 1 : 0;
    if (start > 0)
      for (let column = 0; column < this.width; column++) row[column] = this.values[start + column] as number;
    return row;
  }

  get keys(): number[] {
    const keys: number[] = [];
    this.visit((key) => keys.push(key));
    return keys.sort((a, b) => a - b);
  }

  /** Copies of them all, in the order of their keys. */
  get rows(): [key: number, row: number[]][] {
    return this.keys.map((key) => [key, this.peek(key)]);
  }

  /** Each size of table has an order of its own, or copying one into a smaller one would crowd a few places. */
  #homeOf(key: number): number {
    const folded = (key | 0) + Math.imul(key / 2 ** 26, 0x632be5ab);
    return this.first + (1 + this.width) * (Math.imul(folded, this.#multiplier) >>> this.#shift);
  }

  /** Where the key is, or would be put. A place is always free. */
  #placeOf(key: number): number {
    const { values, first, end } = this;
    const step = 1 + this.width;
    let place = this.#homeOf(key);
    while (values[place] !== key + TAKEN && values[place] !== 0) place = place + step === end ? first : place + step;
    return place;
  }

  #find(key: number): number {
    const place = this.size > 0 ? this.#placeOf(key) : 0;
    return this.size > 0 && this.values[place] !== 0 ? place : this.#open(key);
  }

  #open(key: number): number {
    this.size++;
    if (!this.#hasRoomFor(this.size, this.#shift))
      this.#grow(this.size > 1 && this.size * this.width < QUICK_GROWTH ? this.#shift - 2 : this.#shift - 1);
    const place = this.#placeOf(key);
    this.values[place] = key + TAKEN;
    return place;
  }

  /** Narrow rows are many, and are looked up the most. */
  #hasRoomFor(rows: number, shift: number): boolean {
    return rows <= (this.width === 1 ? 0.5 : 0.8) * (1 << (32 - shift));
  }

  #grow(shift: number): void {
    const { values, first, end, width } = this;
    this.#shift = shift;
    this.#multiplier = Math.imul(0x9e3779b1, 2 * this.#shift + 1);
    const length = (1 + width) << (32 - this.#shift);
    if (length > SLAB) [this.values, this.first, this.end] = [new Float64Array(length), 0, length];
    else {
      if (slab.used + length > slab.values.length) Object.assign(slab, { values: new Float64Array(SLAB), used: 0 });
      [this.values, this.first, this.end] = [slab.values, slab.used, slab.used + length];
      slab.used = this.end;
    }
    for (let from = first; from < end; from += 1 + width) {
      if (values[from] === 0) continue;
      const to = this.#placeOf((values[from] as number) - TAKEN);
      for (let at = 0; at <= width; at++) this.values[to + at] = values[from + at] as number;
    }
  }
}

/** The sum of some rows of one width. */
export const sumRows = (rows: number[][]): number[] =>
  rows.reduce((total, row) => total.map((amount, column) => amount + (row[column] as number)));

/** Numbers the columns of a sheet. A name with a count stands for that many, and gives the first. */
export function columns<K extends string>(widths: Record<K, number>): Record<K, number> & { width: number } {
  let width = 0;
  const starts = Object.entries<number>(widths).map(([name, count]) => {
    width += count;
    return [name, width - count];
  });
  return { ...Object.fromEntries(starts), width };
}

/** Reads a row by the names of its columns. */
export function readColumns<K extends string>(row: number[], layout: Record<K, number>): Record<K, number> {
  // A copy, because an object that is given this many properties one by one is slow to make and to read.
  const values = { ...layout };
  for (const name in layout) values[name] = row[layout[name]] as number;
  return values;
}
