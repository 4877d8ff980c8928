import { Counter, type Registry } from "prom-client";

export const OTHER = "(other)";

/** A row's counts, with the label value that they count under. If `sign` is -1, the counts are subtracted. */
export interface Labelled<Row> {
  /** Undefined for the label value that all remaining values share. */
  value: string | undefined;
  row: Row;
  sign: 1 | -1;
}

/**
 * Bounds the number of values of a label. The first values to be seen keep their own label value permanently. So do a
 * few later values that stand out, so that a flood of values cannot take every place. Whatever a later value had
 * counted before stays under the shared label value, so the counters still add up.
 */
export class LabelledValues<Row> {
  /** For a value that got its place later, this holds the value's row at that time. */
  readonly #known = new Map<string, Row | undefined>();

  constructor(
    private readonly first: number,
    private readonly later: number,
  ) {}

  get values(): string[] {
    return [...this.#known.keys()];
  }

  label(value: string, row: Row, standsOut: boolean): Labelled<Row>[] {
    const known = this.#known;
    if (!known.has(value) && known.size < this.first) known.set(value, undefined);
    if (!known.has(value) && standsOut && known.size < this.first + this.later) known.set(value, row);
    const before = known.get(value);
    const whole = { value: known.has(value) ? value : undefined, row, sign: 1 } as const;
    return before ? [whole, { value, row: before, sign: -1 }, { value: undefined, row: before, sign: 1 }] : [whole];
  }
}

/**
 * Counters that follow totals which a late span can revise. A Prometheus counter must not fall, so when a total falls,
 * its counter stays level until the total catches up.
 */
export class RisingCounters {
  readonly #counters = new Map<string, { counter: Counter; highest: Map<string, number> }>();

  constructor(private readonly registry: Registry) {}

  /** Totals with the same labels are added together. */
  follow(name: string, help: string, labelNames: string[], totals: [labels: string[], total: number][]): void {
    const followed = this.#counters.get(name) ?? {
      counter: new Counter({ name, help, labelNames, registers: [this.registry] }),
      highest: new Map(),
    };
    this.#counters.set(name, followed);
    const sums = new Map<string, number>();
    for (const [labels, total] of totals)
      sums.set(JSON.stringify(labels), (sums.get(JSON.stringify(labels)) ?? 0) + total);
    for (const [key, total] of sums) {
      const highest = followed.highest.get(key) ?? 0;
      followed.counter.labels(...(JSON.parse(key) as string[])).inc(Math.max(0, total - highest));
      followed.highest.set(key, Math.max(highest, total));
    }
  }
}
