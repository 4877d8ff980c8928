const SLAB_SIZE = 8192;
/** A table with fewer values than this grows fourfold. */
const QUICK_GROWTH = 200;
/** This amount is added to every stored key, so that 0 marks a free slot. */
const TAKEN = 0.5;

const NO_TABLE = new Float64Array(1);

/** Sum tables are many and mostly small, so their storage is cut from shared arrays. */
const slab = { values: NO_TABLE, used: 0 };

/**
 * Rows of sums under integer keys. Sum tables can be added together in any order, and an amount can be taken out again.
 */
export class SumTable {
  /** The values from `first` to `end` are a hash table. Each slot holds a key, followed by its row. */
  values = NO_TABLE;
  first = 0;
  end = 0;
  /** The number of rows. */
  size = 0;
  /** Where the row is that `add` adds to. */
  start = 0;
  /** The same sums for the operations that a sampler dropped, where those are kept apart. */
  unseen: SumTable | undefined = undefined;
  #shift = 32;
  #multiplier = 0;

  constructor(readonly width: number) {}

  /** Chooses the row that `add` adds to. */
  at(key: number): this {
    const slot = this.#firstSlot(key);
    this.start = 1 + (this.values[slot] === key + TAKEN ? slot : this.#findOrInsert(key));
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
    return 8 * (this.end - this.first) + (this.unseen?.bytes ?? 0);
  }

  openUnseen(): SumTable {
    this.unseen ??= new SumTable(this.width);
    return this.unseen;
  }

  /** Removes all rows. The storage is kept for reuse, unless it is large and was mostly empty. */
  clear(): void {
    // Clearing and visiting take time in proportion to the storage, however few rows it holds.
    if (this.end - this.first > SLAB_SIZE && this.#hasRoomFor(8 * this.size, this.#shift))
      [this.values, this.first, this.end, this.#shift] = [NO_TABLE, 0, 0, 32];
    this.values.fill(0, this.first, this.end);
    this.size = 0;
    this.unseen?.clear();
  }

  /** Calls `each` for every row, in no particular order. The row's sums begin at `start` in `values`. */
  visit(each: (key: number, start: number) => void): void {
    const { values, end, width } = this;
    for (let slot = this.first; slot < end; slot += 1 + width)
      if (values[slot] !== 0) each((values[slot] as number) - TAKEN, slot + 1);
  }

  addSumTable(other: SumTable): void {
    const { values } = other;
    this.expect(other.size);
    other.visit((key, start) => {
      this.at(key);
      for (let column = 0; column < other.width; column++) this.add(column, values[start + column] as number);
    });
    if (other.unseen?.size) this.openUnseen().addSumTable(other.unseen);
  }

  /** Returns 0 if there is no such row. */
  valueAt(key: number, column: number): number {
    return this.size > 0 ? (this.values[this.#probe(key) + 1 + column] as number) : 0;
  }

  /** Returns a copy of a row, or zeros if there is no such row. */
  peek(key: number): number[] {
    const row = new Array<number>(this.width).fill(0);
    const start = this.size > 0 ? this.#probe(key) + 1 : 0;
    if (start > 0)
      for (let column = 0; column < this.width; column++) row[column] = this.values[start + column] as number;
    return row;
  }

  get keys(): number[] {
    const keys: number[] = [];
    this.visit((key) => keys.push(key));
    return keys.sort((a, b) => a - b);
  }

  /** Copies of all rows, in the order of their keys. */
  get rows(): [key: number, row: number[]][] {
    return this.keys.map((key) => [key, this.peek(key)]);
  }

  /**
   * Returns the slot at which the search for a key begins. Each size of table hashes differently. Otherwise, copying a
   * table into a smaller table would crowd the keys into a few slots.
   */
  #firstSlot(key: number): number {
    const folded = (key | 0) + Math.imul(key / 2 ** 26, 0x632be5ab);
    return this.first + (1 + this.width) * (Math.imul(folded, this.#multiplier) >>> this.#shift);
  }

  /** Returns the slot that holds the key, or the free slot where the key belongs. At least one slot is always free. */
  #probe(key: number): number {
    const { values, first, end } = this;
    const step = 1 + this.width;
    let slot = this.#firstSlot(key);
    while (values[slot] !== key + TAKEN && values[slot] !== 0) slot = slot + step === end ? first : slot + step;
    return slot;
  }

  #findOrInsert(key: number): number {
    const slot = this.size > 0 ? this.#probe(key) : 0;
    return this.size > 0 && this.values[slot] !== 0 ? slot : this.#insert(key);
  }

  #insert(key: number): number {
    this.size++;
    if (!this.#hasRoomFor(this.size, this.#shift))
      this.#grow(this.size > 1 && this.size * this.width < QUICK_GROWTH ? this.#shift - 2 : this.#shift - 1);
    const slot = this.#probe(key);
    this.values[slot] = key + TAKEN;
    return slot;
  }

  /** Tables of one column are kept emptier, because they have the most rows and the most lookups. */
  #hasRoomFor(rows: number, shift: number): boolean {
    return rows <= (this.width === 1 ? 0.5 : 0.8) * (1 << (32 - shift));
  }

  #grow(shift: number): void {
    const { values, first, end, width } = this;
    this.#shift = shift;
    this.#multiplier = Math.imul(0x9e3779b1, 2 * this.#shift + 1);
    const length = (1 + width) << (32 - this.#shift);
    if (length > SLAB_SIZE) [this.values, this.first, this.end] = [new Float64Array(length), 0, length];
    else {
      if (slab.used + length > slab.values.length)
        Object.assign(slab, { values: new Float64Array(SLAB_SIZE), used: 0 });
      [this.values, this.first, this.end] = [slab.values, slab.used, slab.used + length];
      slab.used = this.end;
    }
    for (let from = first; from < end; from += 1 + width) {
      if (values[from] === 0) continue;
      const to = this.#probe((values[from] as number) - TAKEN);
      for (let at = 0; at <= width; at++) this.values[to + at] = values[from + at] as number;
    }
  }
}

/** Adds up rows of equal width. */
export const sumRows = (rows: number[][]): number[] =>
  rows.reduce((total, row) => total.map((amount, column) => amount + (row[column] as number)));

/** Numbers the columns of a sum table. Each name takes as many columns as its width, and maps to the first of them. */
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
  // Start from a copy, because an object that gets this many properties one by one is slow to make and to read.
  const values = { ...layout };
  for (const name in layout) values[name] = row[layout[name]] as number;
  return values;
}
