import type { Dimension } from "../../ledger/dimensions";
import { parseLayerText, toLayerParameter } from "../../ledger/facts/layer";
import { emptyAggregates } from "../../ledger/measures/aggregates";
import type { Store } from "../../store/store";
import { addValueless, byMember, keyedBreakdown, type Portion, readPortion } from "../core/breakdown";
import { type OperationCounts, usefulShare } from "../core/figures";
import { byLayer, keeping } from "../core/followed-layers";
import type { SPLITS } from "../core/parameters";
import { aggregatesByStep } from "../core/selection";
import { readTotals } from "../core/summary";
import { buildTimeline, type Timeline } from "../core/timeline";
import { queryUsefulShares, type WithUsefulShare } from "../core/value-shares";
import { type View, type Window, windowBuckets } from "../core/window";
import { layerList } from "../layers/list";

export type SplitBy = (typeof SPLITS)[number];

const SHOWN = 8;

export interface Split {
  by: SplitBy;
  /** The largest first. `value` is what to filter by, or null for the operations that have none. */
  rows: (Portion & WithUsefulShare & { value: string | null; timeline: Timeline<"demand" | "attempts" | "useful"> })[];
  /** By layer, the rest has no demand or useful count: an operation can be in several. */
  other: (Pick<Portion, "attempts" | "steps"> & Partial<Portion & WithUsefulShare> & { values: number }) | null;
}

function layerPortionOf(row: number[]): Portion & WithUsefulShare {
  const totals = readTotals(row);
  const { demand, outcomes, attempts, steps, workMs, wastedMs, cost } = totals;
  return {
    demand,
    useful: outcomes.useful,
    attempts,
    steps,
    workMs,
    wastedMs,
    cost: cost.total,
    usefulShare: usefulShare(totals),
  };
}

/** `at` gives the figures of the step that starts at a time. */
const rowOf = (
  window: Window,
  value: string | null,
  whole: Portion & WithUsefulShare,
  at: (t: number) => Portion,
): Split["rows"][number] => ({
  value,
  ...whole,
  timeline: buildTimeline(windowBuckets(window), ({ t, seconds }) => {
    const { demand, attempts, useful } = at(t);
    return { demand: demand / seconds, attempts: attempts / seconds, useful: useful / seconds };
  }),
});

async function splitByDimension(
  store: Store,
  { window, selection }: View,
  by: Dimension,
  totals: OperationCounts,
): Promise<Split> {
  const [{ values, other }, keys] = await keyedBreakdown(store, selection, by, { limit: SHOWN });
  const hasValueless = values.some(({ value }) => value === null);
  const shown = new Set(keys);
  const aggregatesList = await aggregatesByStep(
    store,
    selection,
    window.stepMs,
    ["members"],
    byMember((key) => shown.has(key)),
  );
  if (hasValueless) for (const aggregates of aggregatesList.values()) addValueless(aggregates.members, by);
  const empty = emptyAggregates(["members"]);
  const shares = await queryUsefulShares(store, selection, by, totals, other ? [...values, other] : values);
  const rows = values.map(({ value, ...whole }, at) =>
    rowOf(window, value, { ...whole, usefulShare: shares[at] ?? null }, (t) =>
      readPortion((aggregatesList.get(t) ?? empty).members.peek(keys[at] as number)),
    ),
  );
  return { by, rows, other: other && { ...other, usefulShare: shares.at(-1) ?? null } };
}

async function splitByLayer(store: Store, { window, selection }: View): Promise<Split> {
  const { listed, other } = await layerList(store, selection, { limit: SHOWN }, []);
  const narrowing = byLayer(keeping(listed.map(({ stringId }) => stringId)));
  const aggregatesList = await aggregatesByStep(
    store,
    { ...selection, layer: undefined },
    window.stepMs,
    ["layers"],
    narrowing,
  );
  const empty = emptyAggregates(["layers"]);
  const rest = other && readTotals(other.row);
  return {
    by: "layer",
    rows: listed.map(({ stringId, text, row }) =>
      rowOf(window, toLayerParameter(parseLayerText(text)), layerPortionOf(row), (t) =>
        layerPortionOf((aggregatesList.get(t) ?? empty).layers.peek(stringId)),
      ),
    ),
    other: rest && { values: other.count, attempts: rest.attempts, steps: rest.steps },
  };
}

/** The view's operations, by where they started, for each of the largest values of one dimension. */
export const querySplit = (store: Store, view: View, by: SplitBy, totals: OperationCounts): Promise<Split> =>
  by === "layer" ? splitByLayer(store, view) : splitByDimension(store, view, by, totals);
