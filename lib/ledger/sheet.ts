/** Rows of sums under numeric keys. Sheets add up in any order, and a contribution can be taken out again. */
export class Sheet {
  readonly rows = new Map<number, number[]>();

  constructor(readonly width: number) {}

  row(key: number): number[] {
    let row = this.rows.get(key);
    if (!row) {
      row = new Array<number>(this.width).fill(0);
      this.rows.set(key, row);
    }
    return row;
  }

  /** For reading: zeros if there is no such row. */
  peek(key: number): number[] {
    return this.rows.get(key) ?? new Array<number>(this.width).fill(0);
  }

  addRow(key: number, amounts: number[]): void {
    const row = this.row(key);
    for (let column = 0; column < this.width; column++) add(row, column, amounts[column] as number);
  }
}

export function add(row: number[], column: number, amount: number): void {
  row[column] = (row[column] as number) + amount;
}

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
  return Object.fromEntries(Object.entries<number>(layout).map(([name, column]) => [name, row[column]])) as Record<
    K,
    number
  >;
}
