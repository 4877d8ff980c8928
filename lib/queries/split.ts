import { sum } from "../collections";
import { DIMENSIONS, type Dimension } from "../ledger/account";
import { compareText } from "../ledger/fact";
import { layerOfText, layerParameter } from "../ledger/layer";
import { emptyTally, totalOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { addValueless, breakdownOfSheet, type Portion, portionOf, signForValueless } from "./breakdown";
import { largest } from "./counts";
import { lensOf } from "./lens";
import { talliesByStep, tallyOf } from "./selection";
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
  const { members } = await tallyOf(store, selection, ["members"]);
  const [{ values, other }, keys] = await breakdownOfSheet(store, members, by, SHOWN);
  const hasValueless = values.some(({ value }) => value === null);
  const tallies = await talliesByStep(store, selection, window.stepMs, ["members"], (key) =>
    hasValueless ? signForValueless(key, by) !== 0 : keys.includes(key),
  );
  if (hasValueless) for (const tally of tallies.values()) addValueless(tally.members, by);
  const empty = emptyTally(["members"]);
  const rows = values.map(({ value, ...whole }, at) =>
    rowOf(window, value, whole, (t) => portionOf((tallies.get(t) ?? empty).members.peek(keys[at] as number))),
  );
  return { by, rows, other };
}

async function splitByLayer(store: Store, { window, selection }: View): Promise<Split> {
  const lens = await lensOf(store, selection);
  const tallies = await talliesByStep(store, lens.selection, window.stepMs, ["layers"]);
  const all = await store.terms.using(({ textOf }) =>
    totalOf([...tallies.values()], ["layers"]).layers.rows.map(([key, row]) => ({
      key,
      text: textOf(key),
      ...layerPortionOf(row),
    })),
  );
  const present = all.filter(({ key, attempts }) => attempts > 0 && (lens.layer ?? key) === key);
  const [shown, rest] = largest(present, SHOWN, (a, b) => b.attempts - a.attempts || compareText(a.text, b.text));
  const empty = emptyTally(["layers"]);
  return {
    by: "layer",
    rows: shown.map(({ key, text, ...whole }) =>
      rowOf(window, layerParameter(layerOfText(text)), whole, (t) =>
        layerPortionOf((tallies.get(t) ?? empty).layers.peek(key)),
      ),
    ),
    other: rest.length
      ? {
          values: rest.length,
          attempts: sum(rest.map(({ attempts }) => attempts)),
          steps: sum(rest.map(({ steps }) => steps)),
        }
      : null,
  };
}

/** The view's operations, by where they started, for each of the largest values of one dimension. */
export const split = (store: Store, view: View, by: SplitBy): Promise<Split> =>
  by === "layer" ? splitByLayer(store, view) : splitByDimension(store, view, by);
