// Traits are the few attributes by which attempts are counted in each layer, such as the service, version and error.
import { compareText } from "../../ledger/facts/fact";
import { pairKey, splitPairKey, TRAITS } from "../../ledger/measures/aggregates";
import type { CountedTraits } from "../../ledger/measures/attempt-record";
import { SumTable } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { topKeys } from "./narrow-tables";
import { forEachText } from "./texts";

/** How many of a layer's attempts had these traits on their calling side, and on their receiving side. */
export type TraitCount<K extends keyof CountedTraits> = Pick<CountedTraits, K> & {
  layer: number;
  calling: number;
  receiving: number;
};

/** Returns the string ids of the `most` commonest sets of traits, in order. */
function findCommonestTraits(sumTables: SumTable[], most: number): number[] {
  const counts = new SumTable(1);
  for (const sumTable of sumTables) {
    sumTable.visit((key, start) => {
      const [, stringId] = splitPairKey(key);
      if (stringId === 0) return;
      counts
        .at(stringId)
        .add(
          0,
          (sumTable.values[start + TRAITS.calling] as number) + (sumTable.values[start + TRAITS.receiving] as number),
        );
    });
  }
  return counts.size > most ? topKeys(counts, most, (column) => column(0)).sort((a, b) => a - b) : counts.keys;
}

/**
 * Returns a function that reads any of `sumTables`. Rows that have the same values for `names` are added together, so a
 * trait with many values costs little unless it is in `names`. With `most`, only that many of the commonest sets of
 * traits are read.
 */
export async function loadTraitReader<K extends keyof CountedTraits>(
  store: Store,
  sumTables: SumTable[],
  names: K[],
  most = Infinity,
): Promise<(sumTable: SumTable) => TraitCount<K>[]> {
  const groupByStringId = new Map<number, number>();
  const [numbers, groups] = [new Map<string, number>(), [] as CountedTraits[K][][]];
  await forEachText(store, findCommonestTraits(sumTables, most), (text, stringId) => {
    const traits = JSON.parse(text) as CountedTraits;
    const values = names.map((name) => traits[name]);
    const identity = JSON.stringify(values);
    if (!numbers.has(identity)) numbers.set(identity, groups.push(values) - 1);
    groupByStringId.set(stringId, numbers.get(identity) as number);
  });
  numbers.clear();

  return (sumTable) => {
    const merged = new SumTable(TRAITS.width);
    sumTable.visit((key, start) => {
      const [layer, stringId] = splitPairKey(key);
      const group = groupByStringId.get(stringId);
      if (group === undefined) return;
      merged.at(pairKey(layer, group));
      for (let column = 0; column < TRAITS.width; column++)
        merged.add(column, sumTable.values[start + column] as number);
    });
    return merged.keys.map((key) => {
      const [layer, group] = splitPairKey(key);
      const count: Record<string, unknown> = {
        layer,
        calling: merged.valueAt(key, TRAITS.calling),
        receiving: merged.valueAt(key, TRAITS.receiving),
      };
      for (const [at, name] of names.entries()) count[name] = groups[group]?.[at];
      return count as TraitCount<K>;
    });
  };
}

export const loadTraitCounts = async <K extends keyof CountedTraits>(
  store: Store,
  sumTable: SumTable,
  names: K[],
): Promise<TraitCount<K>[]> => (await loadTraitReader(store, [sumTable], names))(sumTable);

export interface NamedCount {
  name: string;
  count: number;
}

/** Adds up the counts by name, and returns the largest first. */
export function countBy<T>(items: T[], nameOf: (item: T) => string | null, countOf: (item: T) => number): NamedCount[] {
  const counts = new Map<string, number>();
  for (const item of items) {
    const name = nameOf(item);
    if (name !== null && countOf(item) > 0) counts.set(name, (counts.get(name) ?? 0) + countOf(item));
  }
  return Array.from(counts, ([name, count]) => ({ name, count })).sort(
    (a, b) => b.count - a.count || compareText(a.name, b.name),
  );
}

/** Counts the 4xx answers that were not failures, and returns the commonest code first. */
export const countAnsweredCodes = (traits: TraitCount<"error" | "answered">[]): NamedCount[] =>
  countBy(
    traits,
    ({ error, answered }) => (answered ? error : null),
    ({ calling }) => calling,
  );
