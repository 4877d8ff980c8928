import { groupBy, sum } from "../../collections";
import { type Aggregates, SPREAD } from "../../ledger/measures/aggregates";
import type { Percentiles } from "../../ledger/measures/histogram";
import type { Store } from "../../store/store";
import type { ListedValues } from "../core/breakdown";
import { makePercentileReader } from "../core/layer-view";
import type { Selection } from "../core/selection";
import { readTotals, type Totals } from "../core/summary";
import { countAnsweredCodes, countBy, loadTraitCounts, type NamedCount } from "../core/traits";
import { CALLEE_TRAITS, type Callee, type Party } from "./callee";
import { addCallees } from "./layer-callees";
import { type ListedLayer, queryLayerList } from "./list";
import { joinQueues, listCallers } from "./queue-joins";

const LAYERS_SHOWN = 500;
const ERRORS_SHOWN = 20;

const ATTEMPT_MEASURES = [
  "steps",
  "attempts",
  "admitted",
  "amplification",
  "attemptOutcomes",
  "retries",
  "timeouts",
  "workMs",
  "wastedMs",
  "afterDeadlineMs",
  "duplicateEffects",
  "possibleDuplicates",
  "sampled",
  "estimatedFrom",
] as const;

export type LayerMeasures = Pick<Totals, (typeof ATTEMPT_MEASURES)[number]> & {
  cost: number;
  pricedShare: number | null;
};

export interface LayerRow extends LayerMeasures, Callee {
  from: string | null;
  to: string;
  /** Where the attempts come from. For a layer with no caller, these are its queues and its unknown callers. */
  callers: Party[];
  operations: number;
  /** How many of the operations have a span whose parent has not been received. */
  missingParents: number;
  /** The commonest error comes first. */
  errors: NamedCount[];
  /** Present only if some errors are not listed. It counts those errors, and the attempts that had them. */
  otherErrors?: { errors: number; count: number };
  /** The 4xx answers that were not failures, by code. They are not in `errors`. */
  clientErrorCodes: NamedCount[];
  /** The latency as callers saw it, accurate to 4%. */
  latencyMs: Percentiles;
}

export interface Layers {
  layers: LayerRow[];
  /**
   * The sum of the layers beyond the limit. An operation can be in several layers, so this has no count of operations.
   */
  other: (LayerMeasures & { layers: number }) | null;
}

export const toLayerMeasures = (totals: Totals): LayerMeasures => ({
  ...(Object.fromEntries(ATTEMPT_MEASURES.map((name) => [name, totals[name]])) as Pick<
    Totals,
    (typeof ATTEMPT_MEASURES)[number]
  >),
  cost: totals.cost.total,
  pricedShare: totals.cost.pricedShare,
});

export async function buildLayerRows(
  store: Store,
  aggregates: Aggregates<"traits" | "spreads">,
  listed: ListedLayer[],
  selection: Selection,
): Promise<LayerRow[]> {
  const counts = await loadTraitCounts(store, aggregates.traits, [...CALLEE_TRAITS, "error", "answered"]);
  const traits = groupBy(counts, ({ layer }) => layer);
  const readLatency = makePercentileReader(aggregates.spreads, SPREAD.latency);
  const named = await addCallees(store, listed, counts, selection.from);
  const rows = named.map(({ stringId, row, from, to, callee, service, system, callees }): [number, LayerRow] => {
    const totals = readTotals(row);
    const own = traits.get(stringId) ?? [];
    const errors = countBy(
      own,
      ({ error, answered }) => (answered ? null : error),
      ({ calling }) => calling,
    );
    const rare = errors.splice(ERRORS_SHOWN);
    const layerRow = {
      from,
      to,
      callee,
      service,
      system,
      callers: listCallers({ from, to }, own),
      callees,
      operations: totals.demand,
      missingParents: totals.missingParents,
      ...toLayerMeasures(totals),
      errors,
      ...(rare.length > 0 && { otherErrors: { errors: rare.length, count: sum(rare.map(({ count }) => count)) } }),
      clientErrorCodes: countAnsweredCodes(own),
      latencyMs: readLatency(stringId),
    };
    return [stringId, layerRow];
  });
  await joinQueues(store, selection, new Map(rows));
  return rows.map(([, layerRow]) => layerRow);
}

/** Returns the busiest layers and the worst layers, with the most attempts first. */
export async function queryLayers(
  store: Store,
  selection: Selection,
  limit = LAYERS_SHOWN,
  which: Omit<ListedValues, "limit"> = {},
): Promise<Layers> {
  const { aggregates, listed, other } = await queryLayerList(store, selection, { limit, ...which }, [
    "traits",
    "spreads",
  ]);
  return {
    layers: await buildLayerRows(store, aggregates, listed, selection),
    other: other && { layers: other.count, ...toLayerMeasures(readTotals(other.row)) },
  };
}
