import { ATTEMPT_OUTCOMES } from "../ledger/outcomes";
import type { Sheet } from "../ledger/sheet";
import { FLOW, PLACES, type Tally, TOTALS } from "../ledger/tally";
import type { Store } from "../store/store";
import { leadersOf, type Narrowing, narrowTally, projected, type Score } from "./narrow-sheets";
import { type Selection, tallyOf } from "./selection";

const outcomeColumns = (wanted: (outcome: string) => boolean): number[] =>
  ATTEMPT_OUTCOMES.flatMap((outcome, at) => (wanted(outcome) ? TOTALS.attemptOutcomes + at : []));

/** The columns of totals that add up to their attempts. */
export const ATTEMPT_COLUMNS = outcomeColumns(() => true);

/** The columns of a layer's totals that it is ranked by. */
const RANKED = {
  attempts: ATTEMPT_COLUMNS,
  retries: [TOTALS.retries],
  failures: outcomeColumns((outcome) => outcome !== "succeeded"),
  duplicateEffects: [TOTALS.duplicateEffects],
  refusals: outcomeColumns((outcome) => outcome === "rejected" || outcome === "unsent"),
  timeouts: [TOTALS.timeouts],
  nestedRetries: [TOTALS.nestedRetries],
  hopelessRetries: [TOTALS.hopelessRetries],
  outlasting: [TOTALS.outlasting],
  slow: [TOTALS.slow],
  ranOn: [TOTALS.ranOn],
  afterDeadline: [TOTALS.afterDeadline],
};
type Ranked = keyof typeof RANKED;
const NAMES = Object.keys(RANKED) as Ranked[];
const AT = Object.fromEntries(NAMES.map((name, at) => [name, at])) as Record<Ranked, number>;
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
  private constructor(private readonly tally: Tally<"layers">) {}

  /** With `queues`, what waits in a layer counts as trouble too. */
  static async of(store: Store, selection: Selection, queues: boolean): Promise<LayerRanks> {
    const parts = queues ? (["layers", "places", "layerFlow"] as const) : (["layers"] as const);
    return new LayerRanks(await tallyOf(store, selection, parts, NARROWING));
  }

  static ofTotals(totals: Sheet): LayerRanks {
    const tally = narrowTally(["layers"], NARROWING);
    tally.layers.addSheet(totals);
    return new LayerRanks(tally);
  }

  /** The layers that have an attempt. */
  get terms(): number[] {
    const { layers } = this.tally;
    const terms: number[] = [];
    layers.visit((term, start) => (layers.values[start + AT.attempts] as number) > 0 && terms.push(term));
    return terms;
  }

  has(term: number): boolean {
    return this.#valueOf(term, "attempts") > 0;
  }

  isTroubled(term: number): boolean {
    return COUNTS_OF_TROUBLE.some((name) => this.#valueOf(term, name) >= (name === "duplicateEffects" ? 1 : NOTABLE));
  }

  busiest(most: number, among = (_: number): boolean => true): number[] {
    return leadersOf(this.tally.layers, most, (column, term) => (among(term) ? column(AT.attempts) : 0));
  }

  /** Each kind of trouble takes its turn, so that a flood of one kind cannot hide another. */
  worst(most: number, among = (_: number): boolean => true): number[] {
    const { layers, places, layerFlow } = this.tally;
    const leaders = (sheet: Sheet, score: Score): number[] =>
      leadersOf(sheet, most, (column, term) => (among(term) ? score(column, term) : 0));
    const lists = [
      ...[layers, places, layerFlow].flatMap((sheet) =>
        Array.from({ length: sheet?.width ?? 0 }, (_, at) =>
          sheet === layers && at === AT.attempts ? [] : leaders(sheet as Sheet, (column) => column(at)),
        ),
      ),
      // A count times its share, so that a small layer which is down ranks above large ones that lose a little.
      ...[AT.retries, AT.failures].map((at) => leaders(layers, (column) => column(at) ** 2 / column(AT.attempts))),
    ];
    const inTurn = Array.from({ length: most }, (_, place) => lists.flatMap((list) => list[place] ?? []));
    return [...new Set(inTurn.flat())].slice(0, most);
  }

  #valueOf(term: number, name: Ranked): number {
    return this.tally.layers.valueAt(term, AT[name]);
  }
}
