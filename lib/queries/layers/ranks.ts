import { ATTEMPT_OUTCOMES, type AttemptOutcome, isAdmitted } from "../../ledger/facts/outcomes";
import { type Aggregates, FLOW, PLACES, TOTALS } from "../../ledger/measures/aggregates";
import type { SumTable } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { type Narrowing, narrowAggregates, projectColumns, type Score, topKeys } from "../core/narrow-tables";
import { queryAggregates, type Selection } from "../core/selection";

const outcomeColumns = (wanted: (outcome: AttemptOutcome) => boolean): number[] =>
  ATTEMPT_OUTCOMES.flatMap((outcome, at) => (wanted(outcome) ? TOTALS.attemptOutcomes + at : []));

/** These columns of a row of totals add up to the number of attempts. */
export const ATTEMPT_COLUMNS = outcomeColumns(() => true);

/** Layers are ranked by these sums of columns. */
const RANKED = {
  attempts: ATTEMPT_COLUMNS,
  retries: [TOTALS.retries],
  failures: outcomeColumns((outcome) => outcome !== "succeeded"),
  duplicateEffects: [TOTALS.duplicateEffects],
  refusals: outcomeColumns((outcome) => !isAdmitted(outcome)),
  timeouts: [TOTALS.timeouts],
  nestedRetries: [TOTALS.nestedRetries],
  hopelessRetries: [TOTALS.hopelessRetries],
  outlasting: [TOTALS.outlasting],
  slow: [TOTALS.slow],
  ranOn: [TOTALS.ranOn],
  afterDeadline: [TOTALS.afterDeadline],
};
type RankedColumn = keyof typeof RANKED;
const NAMES = Object.keys(RANKED) as RankedColumn[];
const AT = Object.fromEntries(NAMES.map((name, at) => [name, at])) as Record<RankedColumn, number>;
const COUNTS_OF_TROUBLE = NAMES.filter((name) => name !== "attempts" && name !== "afterDeadline");

const NARROWING: Narrowing = {
  layers: projectColumns(Object.values(RANKED)),
  places: projectColumns([
    [PLACES.queueDepth],
    [PLACES.waiting],
    [PLACES.bulkheadActive],
    [PLACES.executing, PLACES.admission],
  ]),
  layerFlow: projectColumns([[FLOW.enqueued]]),
};

/** Every finding about a layer needs at least this many cases, except a duplicate effect or a flapping breaker. */
const NOTABLE = 10;

/** Holds a few counts for every layer, from which the layers that matter most are chosen. */
export class LayerRanks {
  private constructor(private readonly aggregates: Aggregates<"layers">) {}

  /** With `queues`, work that waits in a layer also counts as trouble. */
  static async of(store: Store, selection: Selection, queues: boolean): Promise<LayerRanks> {
    const parts = queues ? (["layers", "places", "layerFlow"] as const) : (["layers"] as const);
    return new LayerRanks(await queryAggregates(store, selection, parts, NARROWING));
  }

  static ofTotals(totals: SumTable): LayerRanks {
    const aggregates = narrowAggregates(["layers"], NARROWING);
    aggregates.layers.addSumTable(totals);
    return new LayerRanks(aggregates);
  }

  /** The layers that have an attempt. */
  get stringIds(): number[] {
    const { layers } = this.aggregates;
    const stringIds: number[] = [];
    layers.visit((stringId, start) => (layers.values[start + AT.attempts] as number) > 0 && stringIds.push(stringId));
    return stringIds;
  }

  has(stringId: number): boolean {
    return this.#readColumn(stringId, "attempts") > 0;
  }

  isTroubled(stringId: number): boolean {
    return COUNTS_OF_TROUBLE.some(
      (name) => this.#readColumn(stringId, name) >= (name === "duplicateEffects" ? 1 : NOTABLE),
    );
  }

  busiest(most: number, among = (_: number): boolean => true): number[] {
    return topKeys(this.aggregates.layers, most, (column, stringId) => (among(stringId) ? column(AT.attempts) : 0));
  }

  /**
   * Takes the worst layer for each kind of trouble in rotation, so that a flood of one kind cannot hide another kind.
   */
  worst(most: number, among = (_: number): boolean => true): number[] {
    const { layers, places, layerFlow } = this.aggregates;
    const findWorst = (sumTable: SumTable, score: Score): number[] =>
      topKeys(sumTable, most, (column, stringId) => (among(stringId) ? score(column, stringId) : 0));
    const lists = [
      ...[layers, places, layerFlow].flatMap((sumTable) =>
        Array.from({ length: sumTable?.width ?? 0 }, (_, at) =>
          sumTable === layers && at === AT.attempts ? [] : findWorst(sumTable as SumTable, (column) => column(at)),
        ),
      ),
      // The score is a count times its share, so that a small layer that is down ranks above a large layer that loses a
      // little.
      ...[AT.retries, AT.failures].map((at) => findWorst(layers, (column) => column(at) ** 2 / column(AT.attempts))),
    ];
    const interleaved = Array.from({ length: most }, (_, place) => lists.flatMap((list) => list[place] ?? []));
    return [...new Set(interleaved.flat())].slice(0, most);
  }

  #readColumn(stringId: number, name: RankedColumn): number {
    return this.aggregates.layers.valueAt(stringId, AT[name]);
  }
}
