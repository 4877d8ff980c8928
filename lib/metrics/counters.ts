import { Counter, type Registry } from "prom-client";

export const OTHER = "(other)";

/** The first values to be seen keep their names for good, and all later ones share one. */
export class BoundedValues {
  readonly #known = new Set<string>();

  constructor(private readonly most: number) {}

  admits(value: string): boolean {
    return this.#known.has(value) || (this.#known.size < this.most && !!this.#known.add(value));
  }
}

/** Counters that follow totals which a late span can revise. When a total falls, its counter waits for it to catch up. */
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
