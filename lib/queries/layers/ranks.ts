import { ATTEMPT_OUTCOMES, type AttemptOutcome, isAdmitted } from "../../ledger/facts/outcomes";
import { type Aggregates, FLOW, PLACES, TOTALS } from "../../ledger/measures/aggregates";
import type { SumTable } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { type Narrowing, narrowAggregates, projected, type Score, topKeys } from "../core/narrow-tables";
import { queryAggregates, type Selection } from "../core/selection";

const outcomeColumns = (wanted: (outcome: AttemptOutcome) => boolean): number[] =>
  ATTEMPT_OUTCOMES.flatMap((outcome, at) => (wanted(outcome) ? TOTALS.attemptOutcomes + at : []));

/** The columns of totals that add up to their attempts. */
export const ATTEMPT_COLUMNS = outcomeColumns(() => true);

/** The columns of a layer's totals that it is ranked by. */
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
type RankedLayer = keyof typeof RANKED;
const NAMES = Object.keys(RANKED) as RankedLayer[];
const AT = Object.fromEntries(NAMES.map((name, at) => [name, at])) as Record<RankedLayer, number>;
const COUNTS_OF_TROUBLE = NAMES.filter((name) => name !== "attempts" && name !== "afterDeadline");

const NARROWING: Narrowing = {
  layers: projected(Object.values(RANKED)),
  places: projected([[PLACES.queueDepth], [PLACES.waiting], [PLACES.bulkheadActive]]),
  layerFlow: projected([[FLOW.enqueued]]),
};

/** No finding about a layer rests on fewer cases than this, but for a duplicate effect or a flapping breaker. */
const NOTABLE = 10;

/** A few figures of every layer, from which those that matter most are chosen. */
export class LayerRanks {
  private constructor(private readonly aggregates: Aggregates<"layers">) {}

  /** With `queues`, what waits in a layer counts as trouble too. */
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
    return this.#valueOf(stringId, "attempts") > 0;
  }

  isTroubled(stringId: number): boolean {
    return COUNTS_OF_TROUBLE.some(
      (name) => this.#valueOf(stringId, name) >= (name === "duplicateEffects" ? 1 : NOTABLE),
    );
  }

  busiest(most: number, among = (_: number): boolean => true): number[] {
    return topKeys(this.aggregates.layers, most, (column, stringId) => (among(stringId) ? column(AT.attempts) : 0));
  }

  /** Each kind of trouble takes its turn, so that a flood of one kind cannot hide another. */
  worst(most: number, among = (_: number): boolean => true): number[] {
    const { layers, places, layerFlow } = this.aggregates;
    const leaders = (sumTable: SumTable, score: Score): number[] =>
      topKeys(sumTable, most, (column, stringId) => (among(stringId) ? score(column, stringId) : 0));
    const lists = [
      ...[layers, places, layerFlow].flatMap((sumTable) =>
        Array.from({ length: sumTable?.width ?? 0 }, (_, at) =>
          sumTable === layers && at === AT.attempts ? [] : leaders(sumTable as SumTable, (column) => column(at)),
        ),
      ),
      // A count times its share, so that a small layer which is down ranks above large ones that lose a little.
      ...[AT.retries, AT.failures].map((at) => leaders(layers, (column) => column(at) ** 2 / column(AT.attempts))),
    ];
    const inTurn = Array.from({ length: most }, (_, place) => lists.flatMap((list) => list[place] ?? []));
    return [...new Set(inTurn.flat())].slice(0, most);
  }

  #valueOf(stringId: number, name: RankedLayer): number {
    return this.aggregates.layers.valueAt(stringId, AT[name]);
  }
}
