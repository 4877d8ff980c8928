/** Rows of sums under numeric keys. Sheets add up in any order, and a contribution can be taken out again. */
export class Sheet {
  /** Where each row starts in `values`. */
  readonly starts = new Map<number, number>();
  /** The fraction at its head makes V8 keep every sheet's values as raw doubles. */
  readonly values = [0.5];
  #key = -1;
  #start = 0;

  constructor(readonly width: number) {}

  /** Chooses the row that `add` adds to. */
  at(key: number): this {
    if (key === this.#key) return this;
    this.#key = key;
    this.#start = this.starts.get(key) ?? this.#open(key);
    return this;
  }

  add(column: number, amount: number): void {
    (this.values[this.#start + column] as number) += amount;
  }

  addSheet({ starts, values }: Sheet): void {
    for (const [key, start] of starts) {
      this.at(key);
      for (let column = 0; column < this.width; column++) this.add(column, values[start + column] as number);
    }
  }

  valueAt(key: number, column: number): number {
    const start = this.starts.get(key);
    return start === undefined ? 0 : (this.values[start + column] as number);
  }

  /** A copy of a row: zeros if there is no such row. */
  peek(key: number): number[] {
    const start = this.starts.get(key);
    return start === undefined ? new Array<number>(this.width).fill(0) : this.values.slice(start, start + this.width);
  }

  /** Copies of them all, with their keys. */
  get rows(): [key: number, row: number[]][] {
    return Array.from(this.starts.keys(), (key) => [key, this.peek(key)]);
  }

  #open(key: number): number {
    const start = this.values.length;
    for (let column = 0; column < this.width; column++) this.values.push(0);
    this.starts.set(key, start);
    return start;
  }
}

/** The sum of some rows of one width. */
export const sumOfRows = (rows: number[][]): number[] =>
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
export function valuesOf<K extends string>(row: number[], layout: Record<K, number>): Record<K, number> {
  const values = {} as Record<K, number>;
  for (const name in layout) values[name] = row[layout[name]] as number;
  return values;
}
