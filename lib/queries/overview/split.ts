import type { NamedLayer } from "../../format";
import type { Dimension } from "../../ledger/dimensions";
import { toLayerParameter } from "../../ledger/facts/layer";
import { emptyAggregates } from "../../ledger/measures/aggregates";
import type { Store } from "../../store/store";
import { addValueless, narrowByMember, type Portion, queryKeyedBreakdown, readPortion } from "../core/breakdown";
import { countExtraAttempts, type OperationCounts, usefulShare } from "../core/figures";
import { keepOnly, narrowByLayer } from "../core/followed-layers";
import type { SPLITS } from "../core/parameters";
import { queryAggregatesByStep } from "../core/selection";
import { readTotals } from "../core/summary";
import { buildTimeline, perSecond, type Timeline } from "../core/timeline";
import { queryUsefulShares, type WithUsefulShare } from "../core/value-shares";
import { type View, type Window, windowBuckets } from "../core/window";
import { queryCallees, toNamedLayer } from "../layers/layer-callees";
import { queryLayerList } from "../layers/list";

export type SplitBy = (typeof SPLITS)[number];

const SHOWN = 8;

export interface Split {
  by: SplitBy;
  /** The largest row comes first. `value` is the value to filter by, or null for the operations that have no value. */
  rows: (Portion &
    WithUsefulShare & {
      value: string | null;
      /** Present in a split by layer. */
      layer?: NamedLayer;
      timeline: Timeline<"demand" | "extraAttempts" | "useful">;
    })[];
  /** In a split by layer, this row has no demand and no useful count, because an operation can be in several layers. */
  other: (Pick<Portion, "attempts" | "steps"> & Partial<Portion & WithUsefulShare> & { values: number }) | null;
}

function readLayerPortion(row: number[]): Portion & WithUsefulShare {
  const totals = readTotals(row);
  const { demand, outcomes, clientErrors, attempts, steps, workMs, wastedMs, cost } = totals;
  return {
    demand,
    useful: outcomes.useful,
    clientErrors,
    attempts,
    steps,
    workMs,
    wastedMs,
    cost: cost.total,
    usefulShare: usefulShare(totals),
  };
}

/** `at` returns the counts of the step that starts at the given time. */
const buildSplitRow = (
  window: Window,
  value: string | null,
  whole: Portion & WithUsefulShare,
  at: (t: number) => Portion,
): Split["rows"][number] => ({
  value,
  ...whole,
  timeline: buildTimeline(windowBuckets(window), ({ t, seconds }) => {
    const { demand, useful, ...counts } = at(t);
    return perSecond("", { demand, extraAttempts: countExtraAttempts(counts), useful }, seconds);
  }),
});

async function splitByDimension(
  store: Store,
  { window, selection }: View,
  by: Dimension,
  totals: OperationCounts,
): Promise<Split> {
  const [{ values, other }, keys] = await queryKeyedBreakdown(store, selection, by, { limit: SHOWN });
  const hasValueless = values.some(({ value }) => value === null);
  const shown = new Set(keys);
  const aggregatesByTime = await queryAggregatesByStep(
    store,
    selection,
    window.stepMs,
    ["members"],
    narrowByMember((key) => shown.has(key)),
  );
  if (hasValueless) for (const aggregates of aggregatesByTime.values()) addValueless(aggregates.members, by);
  const empty = emptyAggregates(["members"]);
  const shares = await queryUsefulShares(store, selection, by, totals, other ? [...values, other] : values);
  const rows = values.map(({ value, ...whole }, at) =>
    buildSplitRow(window, value, { ...whole, usefulShare: shares[at] ?? null }, (t) =>
      readPortion((aggregatesByTime.get(t) ?? empty).members.peek(keys[at] as number)),
    ),
  );
  return { by, rows, other: other && { ...other, usefulShare: shares.at(-1) ?? null } };
}

async function splitByLayer(store: Store, { window, selection }: View): Promise<Split> {
  const { listed, other } = await queryLayerList(store, selection, { limit: SHOWN }, []);
  const narrowing = narrowByLayer(keepOnly(listed.map(({ stringId }) => stringId)));
  const aggregatesByTime = await queryAggregatesByStep(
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
    rows: (await queryCallees(store, selection, listed)).map((layer) => ({
      ...buildSplitRow(window, toLayerParameter(layer), readLayerPortion(layer.row), (t) =>
        readLayerPortion((aggregatesByTime.get(t) ?? empty).layers.peek(layer.stringId)),
      ),
      layer: toNamedLayer(layer),
    })),
    other: rest && { values: other.count, attempts: rest.attempts, steps: rest.steps },
  };
}

/**
 * Splits the view's operations by the largest values of one dimension, or by layer. An operation counts at its start
 * time.
 */
export const querySplit = (store: Store, view: View, by: SplitBy, totals: OperationCounts): Promise<Split> =>
  by === "layer" ? splitByLayer(store, view) : splitByDimension(store, view, by, totals);
