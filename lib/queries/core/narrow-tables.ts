// Senders decide how many layers, names and tenants there are. To bound its memory, a query keeps only the rows and
// columns that it needs.
import TinyQueue from "tinyqueue";
import { type AggregatePart, type Aggregates, emptyAggregates } from "../../ledger/measures/aggregates";
import { SumTable } from "../../ledger/measures/sum-table";

/** Given a row's key, returns the key of the row to add it to. */
export type Fold = (key: number) => number;

/** For each part that should not be kept whole, a function that makes the part's sum table from its usual width. */
export type Narrowing = Partial<Record<AggregatePart, (width: number) => SumTable>>;

class FoldedSumTable extends SumTable {
  #last: number | undefined;

  constructor(
    width: number,
    private readonly fold: Fold,
  ) {
    super(width);
  }

  override at(key: number): this {
    const target = this.fold(key);
    // Most rows often fold into the same row, which is then already selected.
    if (target !== this.#last) super.at(target);
    this.#last = target;
    return this;
  }

  /** Does nothing, because the number of rows that are added does not predict the number of folded rows. */
  override expect(): void {}
}

class ProjectedSumTable extends FoldedSumTable {
  readonly #targets: number[][];

  constructor(width: number, groups: number[][], fold: Fold) {
    super(groups.length, fold);
    this.#targets = Array.from({ length: width }, (_, column) =>
      groups.flatMap((group, target) => (group.includes(column) ? target : [])),
    );
  }

  override add(column: number, amount: number): void {
    for (const target of this.#targets[column] as number[]) super.add(target, amount);
  }
}

/** Makes a sum table whose rows are added together by `fold`. No row is dropped, so the sums stay exact. */
export const foldRows =
  (fold: Fold) =>
  (width: number): SumTable =>
    new FoldedSumTable(width, fold);

/** Makes a sum table with one column for each group of the usual columns. That column holds the group's sum. */
export const projectColumns =
  (groups: number[][], fold: Fold = (key) => key) =>
  (width: number): SumTable =>
    new ProjectedSumTable(width, groups, fold);

export function narrowAggregates<P extends AggregatePart>(parts: readonly P[], narrowing: Narrowing): Aggregates<P> {
  const aggregates: Record<P, SumTable> = emptyAggregates(parts);
  for (const part of parts) aggregates[part] = narrowing[part]?.(aggregates[part].width) ?? aggregates[part];
  return aggregates as Aggregates<P>;
}

/** Scores a row, given its key and a way to read its columns. */
export type Score = (column: (index: number) => number, key: number) => number;

/** Returns the keys of the `most` rows with the highest scores above 0, highest first. The lower key wins a tie. */
export function topKeys(sumTable: SumTable, most: number, scoreOf: Score): number[] {
  type Scored = { key: number; score: number };
  const weakestFirst = (a: Scored, b: Scored): number => a.score - b.score || b.key - a.key;
  const best = new TinyQueue<Scored>([], weakestFirst);
  let row = 0;
  const column = (index: number): number => sumTable.values[row + index] as number;
  sumTable.visit((key, start) => {
    row = start;
    const score = scoreOf(column, key);
    if (!(score > 0) || (best.length >= most && weakestFirst({ key, score }, best.peek() ?? { key, score }) <= 0))
      return;
    best.push({ key, score });
    if (best.length > most) best.pop();
  });
  return best.data.sort((a, b) => weakestFirst(b, a)).map(({ key }) => key);
}
