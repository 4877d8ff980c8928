// Divides a window into periods with few enough candidates to examine, and chooses among the periods. A candidate is an
// operation that a user may have repeated: one that failed or was slow. Only rollups are read here.
import { sum } from "../../collections";
import { BINS, SPREAD } from "../../ledger/measures/aggregates";
import { COARSE, FINE } from "../../ledger/measures/histogram";
import type { Store } from "../../store/store";
import { resolveLayerView } from "../core/layer-view";
import { queryAggregates, type Selection } from "../core/selection";
import { readTotals } from "../core/summary";
import { FAILURES } from "./answers";
import type { WorkBudget } from "./budget";
import { SHORTEST_WAIT } from "./repeats";

export const MOST_CANDIDATES = 200;
/** About a minute of spans is read around any period, so a shorter period would save little. */
const SHORT_MS = 64_000;
const FEW_OPERATIONS = 5000;

/** Times are epoch milliseconds. */
export interface CandidatePeriod {
  from: number;
  to: number;
  demand: number;
  failed: number;
  slow: number;
  halves?: [CandidatePeriod, CandidatePeriod];
}

export const countCandidates = ({ failed, slow }: CandidatePeriod): number => failed + slow;

export async function queryCandidatePeriod(
  store: Store,
  selection: Selection & { from: number; to: number },
): Promise<CandidatePeriod> {
  const view = await resolveLayerView(store, selection);
  const aggregates = await queryAggregates(
    store,
    view.selection,
    [view.parts.totals, view.parts.times],
    view.narrowing,
  );
  const { demand, outcomes } = readTotals(view.totals(aggregates));
  const [scale, firstKey, bins] =
    view.layer === undefined ? [FINE, 0, Infinity] : [COARSE, view.layer * SPREAD.width + SPREAD.useful, BINS];
  const isSlow = (key: number): boolean => key - firstKey >= scale.findBin(SHORTEST_WAIT) && key - firstKey < bins;
  return {
    from: selection.from,
    to: selection.to,
    demand,
    failed: sum(FAILURES.map((outcome) => outcomes[outcome])),
    slow: sum(aggregates[view.parts.times].rows.map(([key, [count = 0]]) => (isSlow(key) ? count : 0))),
  };
}

function isSmallEnough(period: CandidatePeriod): boolean {
  const length = period.to - period.from;
  const isCheap = length <= SHORT_MS || period.demand <= FEW_OPERATIONS;
  return length < 2 || (isCheap && countCandidates(period) <= MOST_CANDIDATES);
}

async function splitPeriod(
  store: Store,
  selection: Selection,
  whole: CandidatePeriod,
): Promise<[CandidatePeriod, CandidatePeriod]> {
  const { from, to } = whole;
  // Rollups begin on whole seconds.
  const unit = to - from >= 2000 ? 1000 : 1;
  const middle = unit * Math.round((from + to) / 2 / unit);
  const first = await queryCandidatePeriod(store, { ...selection, from, to: middle });
  const rest = (count: "demand" | "failed" | "slow"): number => Math.max(0, whole[count] - first[count]);
  return [first, { from: middle, to, demand: rest("demand"), failed: rest("failed"), slow: rest("slow") }];
}

/** Returns 1/2, 1/4, 3/4, 1/8, 5/8 and so on, so that the draws are spread evenly wherever they stop. */
function spreadDraw(draw: number): number {
  let fraction = 0;
  for (let bits = draw, place = 0.5; bits > 0; bits >>= 1, place /= 2) fraction += place * (bits & 1);
  return fraction;
}

/**
 * Returns the period of draw number `draw`, from 1. Each period is drawn in proportion to its candidates, so a short
 * incident in a long window gets its due.
 */
export async function drawPeriod(
  store: Store,
  selection: Selection,
  whole: CandidatePeriod,
  draw: number,
  budget: WorkBudget,
): Promise<CandidatePeriod> {
  let period = whole;
  for (let rank = spreadDraw(draw) * countCandidates(whole); !isSmallEnough(period); ) {
    if (!period.halves) budget.spend("query");
    period.halves ??= await splitPeriod(store, selection, period);
    const [first, second] = period.halves;
    period = rank < countCandidates(first) ? first : second;
    if (period === second) rank -= countCandidates(first);
  }
  return period;
}
