import { sum } from "../collections";
import { DIMENSIONS } from "../ledger/account";
import { compareText } from "../ledger/fact";
import { layerOfText, layerParameter } from "../ledger/layer";
import { emptyTally, type Tally, totalOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { addValueless, breakdownOfSheet, type Portion, portionOf } from "./breakdown";
import { largest } from "./counts";
import { lensOf } from "./lens";
import { talliesByStep } from "./selection";
import { totalsOf } from "./summary";
import { type Timeline, timelineOf } from "./timeline";
import { bucketsOf, type View } from "./window";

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

/** The view's operations, by where they started, for each of the largest values of one dimension. */
export async function split(store: Store, { window, selection }: View, by: SplitBy): Promise<Split> {
  const lens = await lensOf(store, selection);
  const [part, read] = by === "layer" ? (["layers", layerPortionOf] as const) : (["members", portionOf] as const);
  const tallies = await talliesByStep(store, by === "layer" ? lens.selection : selection, window.stepMs, [part]);
  const total = totalOf([...tallies.values()], [part])[part];
  const empty: Tally<typeof part> = emptyTally([part]);
  const rowOf = (key: number, value: string | null): Split["rows"][number] => ({
    value,
    ...read(total.peek(key)),
    timeline: timelineOf(bucketsOf(window), ({ t, seconds }) => {
      const { demand, attempts, useful } = read((tallies.get(t) ?? empty)[part].peek(key));
      return { demand: demand / seconds, attempts: attempts / seconds, useful: useful / seconds };
    }),
  });

  if (by !== "layer") {
    const [{ values, other }, keys] = await breakdownOfSheet(store, total, by, SHOWN);
    if (values.some(({ value }) => value === null)) for (const each of tallies.values()) addValueless(each[part], by);
    return { by, rows: values.map(({ value }, at) => rowOf(keys[at] as number, value)), other };
  }
  const all = await store.terms.using(({ textOf }) =>
    Array.from(total.rows, ([key, row]) => ({ key, text: textOf(key), ...read(row) })),
  );
  const present = all.filter(({ key, attempts }) => attempts > 0 && (lens.layer ?? key) === key);
  const [shown, rest] = largest(present, SHOWN, (a, b) => b.attempts - a.attempts || compareText(a.text, b.text));
  return {
    by,
    rows: shown.map(({ key, text }) => rowOf(key, layerParameter(layerOfText(text)))),
    other: rest.length
      ? {
          values: rest.length,
          attempts: sum(rest.map(({ attempts }) => attempts)),
          steps: sum(rest.map(({ steps }) => steps)),
        }
      : null,
  };
}
