import { DIMENSIONS, type Dimension } from "../ledger/account";
import { layerOfText, layerParameter } from "../ledger/layer";
import { emptyTally } from "../ledger/tally";
import type { Store } from "../store/store";
import { addValueless, byMember, keyedBreakdown, type Portion, portionOf } from "./breakdown";
import { byLayer, keeping } from "./few-layers";
import { layerList } from "./layer-list";
import { talliesByStep } from "./selection";
import { totalsOf } from "./summary";
import { type Timeline, timelineOf } from "./timeline";
import { bucketsOf, type View, type Window } from "./window";

export const SPLITS = [...DIMENSIONS, "layer"] as const;
export type SplitBy = (typeof SPLITS)[number];

const SHOWN = 8;

export interface Split {
  by: SplitBy;
  /** The largest first. `value` is what to filter by, or null for the operations that have none. */
  rows: (Portion & { value: string | null; timeline: Timeline<"demand" | "attempts" | "useful"> })[];
  /** By layer, the rest has no demand or useful count: an operation can be in several. */
  other: (Pick<Portion, "attempts" | "steps"> & Partial<Portion> & { values: number }) | null;
}

function layerPortionOf(row: number[]): Portion {
  const { demand, outcomes, attempts, steps, workMs, wastedMs, cost } = totalsOf(row);
  return { demand, useful: outcomes.useful, attempts, steps, workMs, wastedMs, cost: cost.total };
}

/** `at` gives the figures of the step that starts at a time. */
const rowOf = (
  window: Window,
  value: string | null,
  whole: Portion,
  at: (t: number) => Portion,
): Split["rows"][number] => ({
  value,
  ...whole,
  timeline: timelineOf(bucketsOf(window), ({ t, seconds }) => {
    const { demand, attempts, useful } = at(t);
    return { demand: demand / seconds, attempts: attempts / seconds, useful: useful / seconds };
  }),
});

async function splitByDimension(store: Store, { window, selection }: View, by: Dimension): Promise<Split> {
  const [{ values, other }, keys] = await keyedBreakdown(store, selection, by, { limit: SHOWN });
  const hasValueless = values.some(({ value }) => value === null);
  const shown = new Set(keys);
  const tallies = await talliesByStep(
    store,
    selection,
    window.stepMs,
    ["members"],
    byMember((key) => shown.has(key)),
  );
  if (hasValueless) for (const tally of tallies.values()) addValueless(tally.members, by);
  const empty = emptyTally(["members"]);
  const rows = values.map(({ value, ...whole }, at) =>
    rowOf(window, value, whole, (t) => portionOf((tallies.get(t) ?? empty).members.peek(keys[at] as number))),
  );
  return { by, rows, other };
}

async function splitByLayer(store: Store, { window, selection }: View): Promise<Split> {
  const { listed, other } = await layerList(store, selection, { limit: SHOWN }, []);
  const narrowing = byLayer(keeping(listed.map(({ term }) => term)));
  const tallies = await talliesByStep(store, { ...selection, layer: undefined }, window.stepMs, ["layers"], narrowing);
  const empty = emptyTally(["layers"]);
  const rest = other && totalsOf(other.row);
  return {
    by: "layer",
    rows: listed.map(({ term, text, row }) =>
      rowOf(window, layerParameter(layerOfText(text)), layerPortionOf(row), (t) =>
        layerPortionOf((tallies.get(t) ?? empty).layers.peek(term)),
      ),
    ),
    other: rest && { values: other.count, attempts: rest.attempts, steps: rest.steps },
  };
}

/** The view's operations, by where they started, for each of the largest values of one dimension. */
export const split = (store: Store, view: View, by: SplitBy): Promise<Split> =>
  by === "layer" ? splitByLayer(store, view) : splitByDimension(store, view, by);
