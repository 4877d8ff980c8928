// A sender decides how many layers, names and tenants there are, so a question keeps only the rows and columns that it needs.
import TinyQueue from "tinyqueue";
import { type AggregatePart, type Aggregates, emptyAggregates } from "../../ledger/measures/aggregates";
import { SumTable } from "../../ledger/measures/sum-table";

/** Gives the key of the row that another row is added to. */
export type Fold = (key: number) => number;

/** Makes the sheets of those parts that are not to be kept whole, given each one's usual width. */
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
    const folded = this.fold(key);
    // Most rows may go to one place, which is then chosen already.
    if (folded !== this.#last) super.at(folded);
    this.#last = folded;
    return this;
  }

  /** What is added says nothing of how many rows there will be. */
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

/** A sheet whose rows are added together by `fold`, so that its sums stay exact. */
export const folded =
  (fold: Fold) =>
  (width: number): SumTable =>
    new FoldedSumTable(width, fold);

/** A sheet with one column for each group of the usual columns, which holds their sum. */
export const projected =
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

/** The keys of the `most` rows with the highest scores above 0, highest first. The lower key wins a tie. */
export function topKeys(sumTable: SumTable, most: number, scoreOf: Score): number[] {
  type Scored = { key: number; score: number };
  const weakestFirst = (a: Scored, b: Scored): number => a.score - b.score || b.key - a.key;
  const leaders = new TinyQueue<Scored>([], weakestFirst);
  let row = 0;
  const column = (index: number): number => sumTable.values[row + index] as number;
  sumTable.visit((key, start) => {
    row = start;
    const score = scoreOf(column, key);
    if (!(score > 0) || (leaders.length >= most && weakestFirst({ key, score }, leaders.peek() ?? { key, score }) <= 0))
      return;
    leaders.push({ key, score });
    if (leaders.length > most) leaders.pop();
  });
  return leaders.data.sort((a, b) => weakestFirst(b, a)).map(({ key }) => key);
}
