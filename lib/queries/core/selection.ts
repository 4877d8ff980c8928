import { DIMENSIONS, type Dimension } from "../../ledger/dimensions";
import type { Layer } from "../../ledger/facts/layer";
import type { AggregatePart, Aggregates, UnseenHandling } from "../../ledger/measures/aggregates";
import { LATEST_MICROS } from "../../spans/repair";
import type { DimensionFilter, TotalsQuery } from "../../store/partition";
import { overlaps, type Range } from "../../store/ranges";
import { readSealing } from "../../store/sealing/state";
import type { Store } from "../../store/store";
import { type Narrowing, narrowAggregates } from "./narrow-tables";
import { BadRequestError } from "./parameters";

/** The operations that a query is about. Times are epoch milliseconds, and an absent time sets no bound. */
export interface Selection extends Partial<Record<Dimension, string>> {
  from?: number;
  to?: number;
  /** Selects the operations that crossed this layer, and only their attempts in the layer. */
  layer?: Layer;
  /** Totals then include the operations that a sampler dropped. Lists always have only those that arrived. */
  estimated?: boolean;
}

export const selectArrived = <S extends Selection>(selection: S): S => ({ ...selection, estimated: false });

/** No string has this id, so a filter with it matches nothing. */
const NO_SUCH_STRING_ID = -1;
const MAX_POINTS = 100_000;

export const toMillis = (micros: number): number => micros / 1000;

export function toRange({ from = 0, to = Infinity }: Selection): Range {
  const micros = (time: number): number => Math.round(Math.min(Math.max(time * 1000, 0), LATEST_MICROS + 1));
  return { from: micros(from), to: micros(to) };
}

export async function resolveFilter({ strings }: Store, selection: Selection): Promise<DimensionFilter> {
  const filter: DimensionFilter = {};
  for (const dimension of DIMENSIONS) {
    const value = selection[dimension];
    if (value !== undefined) filter[dimension] = (await strings.find(dimension, value)) ?? NO_SUCH_STRING_ID;
  }
  return filter;
}

export const resolveLayerId = async ({ strings }: Store, { layer }: Selection): Promise<number | undefined> =>
  layer && ((await strings.find("layer", layer.text)) ?? NO_SUCH_STRING_ID);

async function addUp<P extends AggregatePart>(
  store: Store,
  selection: Selection,
  query: Pick<TotalsQuery<P>, "parts" | "covers" | "stepMs" | "aggregatesAt">,
): Promise<void> {
  const filter = await resolveFilter(store, selection);
  const layer = await resolveLayerId(store, selection);
  const unseen: UnseenHandling = selection.estimated ? "add" : "leaveOut";
  const whole = { ...query, filter, layer, unseen, range: toRange(selection) };
  const { sealed } = await readSealing(store);
  if (overlaps(sealed, whole.range) && (layer !== undefined || Object.keys(filter).length > 1))
    throw new BadRequestError(
      "part of this window is sealed, and its totals are kept for one filter at a time: remove one, or choose a later window",
    );
  // A tenant's sealed totals are hourly, and the hour can start before its first sealed minute.
  const includesSealed =
    layer === undefined &&
    Object.keys(filter).length <= 1 &&
    overlaps(sealed, { from: whole.range.from, to: whole.range.to + 3_600e6 });
  await Promise.all(
    store.partitions.map((partition) => partition.read((reader) => reader.addTotals({ ...whole, includesSealed }))),
  );
}

/** Adds up everything that is selected. Of demand and background work, read only the one that `covers` names. */
export async function queryAggregates<P extends AggregatePart>(
  store: Store,
  selection: Selection,
  parts: readonly P[],
  narrowing: Narrowing = {},
  covers: "demand" | "background" = "demand",
): Promise<Aggregates<P>> {
  const aggregates = narrowAggregates(parts, narrowing);
  await addUp(store, selection, { parts, covers, aggregatesAt: () => aggregates });
  return aggregates;
}

/** Returns the aggregates of each step that has any event, keyed by the step's start, earliest first. */
export async function queryAggregatesByStep<P extends AggregatePart>(
  store: Store,
  selection: Selection,
  stepMs: number,
  parts: readonly P[],
  narrowing: Narrowing = {},
): Promise<Map<number, Aggregates<P>>> {
  const byStep = new Map<number, Aggregates<P>>();
  const aggregatesAt = (time: number): Aggregates<P> => {
    const t = Math.floor(time / (stepMs * 1000)) * stepMs;
    let aggregates = byStep.get(t);
    if (!aggregates) {
      if (byStep.size >= MAX_POINTS)
        throw new BadRequestError(`that is more than ${MAX_POINTS} points: use a larger step or a shorter window`);
      aggregates = narrowAggregates(parts, narrowing);
      byStep.set(t, aggregates);
    }
    return aggregates;
  };
  await addUp(store, selection, { parts, covers: "demand", stepMs, aggregatesAt });
  return new Map([...byStep].sort(([a], [b]) => a - b));
}
