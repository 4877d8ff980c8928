import { compareText } from "../ledger/fact";
import type { Traits } from "../ledger/shape";
import type { Sheet } from "../ledger/sheet";
import { pairOf, TRAITS } from "../ledger/tally";
import type { Store } from "../store/store";

/** How many of a layer's attempts had these traits on their calling side, and on their receiving side. */
export interface TraitCount extends Traits {
  layer: number;
  calling: number;
  receiving: number;
}

export function traitCountsOf(store: Store, sheets: Sheet[]): Promise<TraitCount[][]> {
  return store.terms.using(({ textOf }) => {
    const parsed = new Map<number, Traits>();
    return sheets.map(({ rows }) =>
      Array.from(rows, ([key, row]) => {
        const [layer, term] = pairOf(key);
        if (!parsed.has(term)) parsed.set(term, JSON.parse(textOf(term) || "{}"));
        return {
          ...(parsed.get(term) as Traits),
          layer,
          calling: row[TRAITS.calling] as number,
          receiving: row[TRAITS.receiving] as number,
        };
      }),
    );
  });
}

export interface Counted {
  name: string;
  count: number;
}

/** Sums by name, the largest first. */
export function countBy<T>(items: T[], nameOf: (item: T) => string | null, countOf: (item: T) => number): Counted[] {
  const counts = new Map<string, number>();
  for (const item of items) {
    const name = nameOf(item);
    if (name !== null && countOf(item) > 0) counts.set(name, (counts.get(name) ?? 0) + countOf(item));
  }
  return Array.from(counts, ([name, count]) => ({ name, count })).sort(
    (a, b) => b.count - a.count || compareText(a.name, b.name),
  );
}
