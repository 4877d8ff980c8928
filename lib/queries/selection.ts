import { DIMENSIONS, type Dimension } from "../ledger/account";
import type { Layer } from "../ledger/layer";
import type { Part, Tally } from "../ledger/tally";
import { LATEST_MICROS } from "../spans/repair";
import { coverSealed } from "../store/archive";
import { cover, type Question, WIDTHS } from "../store/cover";
import { overlaps } from "../store/ranges";
import { sealingOf } from "../store/sealing";
import type { Range, Store, TermFilter } from "../store/store";
import { type Narrowing, narrowTally } from "./narrow-sheets";
import { BadQuestionError } from "./question";

/** The operations that a question is about. Times are epoch milliseconds; an absent one is unbounded. */
export interface Selection extends Partial<Record<Dimension, string>> {
  from?: number;
  to?: number;
  /** Keeps the operations that crossed this layer, and only their attempts in it. */
  layer?: Layer;
}

/** Matches nothing: no term has this number. */
const NO_SUCH_TERM = -1;
const MAX_POINTS = 100_000;

export const millis = (micros: number): number => micros / 1000;

export function rangeOf({ from = 0, to = Infinity }: Selection): Range {
  const micros = (time: number): number => Math.round(Math.min(Math.max(time * 1000, 0), LATEST_MICROS + 1));
  return { from: micros(from), to: micros(to) };
}

export async function filterOf({ terms }: Store, selection: Selection): Promise<TermFilter> {
  const filter: TermFilter = {};
  for (const dimension of DIMENSIONS) {
    const value = selection[dimension];
    if (value !== undefined) filter[dimension] = (await terms.find(dimension, value)) ?? NO_SUCH_TERM;
  }
  return filter;
}

export const layerTermOf = async ({ terms }: Store, { layer }: Selection): Promise<number | undefined> =>
  layer && ((await terms.find("layer", layer.text)) ?? NO_SUCH_TERM);

async function addUp<P extends Part>(
  store: Store,
  selection: Selection,
  question: Omit<Question<P>, "filter" | "range">,
): Promise<void> {
  const filter = await filterOf(store, selection);
  const layer = await layerTermOf(store, selection);
  const whole = { ...question, filter, layer, range: rangeOf(selection) };
  const { sealed } = await sealingOf(store);
  if (overlaps(sealed, whole.range) && (layer !== undefined || Object.keys(filter).length > 1))
    throw new BadQuestionError(
      "part of this window is sealed, and its totals are kept for one filter at a time: remove one, or choose a later window",
    );
  // A tenant's hour can start before its first sealed minute.
  const archived =
    layer === undefined &&
    Object.keys(filter).length <= 1 &&
    overlaps(sealed, { from: whole.range.from, to: whole.range.to + 3_600e6 });
  await Promise.all(
    store.partitions.map((partition) =>
      partition.read(async (reader) => {
        await cover(reader, whole);
        if (archived) await coverSealed(reader, whole);
      }),
    ),
  );
}

/** One tally of all that is selected. */
export async function tallyOf<P extends Part>(
  store: Store,
  selection: Selection,
  parts: readonly P[],
  narrowing: Narrowing = {},
): Promise<Tally<P>> {
  const tally = narrowTally(parts, narrowing);
  await addUp(store, selection, { parts, widths: WIDTHS, tallyAt: () => tally });
  return tally;
}

/** A tally for each step that has anything in it, by its start, earliest first. */
export async function talliesByStep<P extends Part>(
  store: Store,
  selection: Selection,
  stepMs: number,
  parts: readonly P[],
  narrowing: Narrowing = {},
): Promise<Map<number, Tally<P>>> {
  const tallies = new Map<number, Tally<P>>();
  const tallyAt = (time: number): Tally<P> => {
    const t = Math.floor(time / (stepMs * 1000)) * stepMs;
    let tally = tallies.get(t);
    if (!tally) {
      if (tallies.size >= MAX_POINTS)
        throw new BadQuestionError(`that is more than ${MAX_POINTS} points: use a larger step or a shorter window`);
      tally = narrowTally(parts, narrowing);
      tallies.set(t, tally);
    }
    return tally;
  };
  await addUp(store, selection, {
    parts,
    widths: WIDTHS.filter((width) => stepMs % (width * 1000) === 0),
    tallyAt,
  });
  return new Map([...tallies].sort(([a], [b]) => a - b));
}
