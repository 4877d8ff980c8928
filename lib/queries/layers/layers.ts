import { groupBy, sum } from "../../collections";
import { parseLayerText } from "../../ledger/facts/layer";
import { type Aggregates, SPREAD } from "../../ledger/measures/aggregates";
import type { Percentiles } from "../../ledger/measures/histogram";
import type { Store } from "../../store/store";
import type { ListedValues } from "../core/breakdown";
import { makePercentileReader } from "../core/layer-view";
import type { Selection } from "../core/selection";
import { readTotals, type Totals } from "../core/summary";
import { calleeName, countAnsweredCodes, countBy, loadTraitCounts, type NamedCount } from "../core/traits";
import { type ListedLayer, queryLayerList } from "./list";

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
] as const;

export type LayerMeasures = Pick<Totals, (typeof ATTEMPT_MEASURES)[number]> & {
  cost: number;
  pricedShare: number | null;
};

export interface LayerRow extends LayerMeasures {
  from: string | null;
  to: string;
  /** The callee's own name, if a receiving side was seen. */
  service: string | null;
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
): Promise<LayerRow[]> {
  const traits = groupBy(
    await loadTraitCounts(store, aggregates.traits, ["service", "error", "answered"]),
    ({ layer }) => layer,
  );
  const readLatency = makePercentileReader(aggregates.spreads, SPREAD.latency);
  return listed.map(({ stringId, row, text }) => {
    const { from, to } = parseLayerText(text);
    const totals = readTotals(row);
    const own = traits.get(stringId) ?? [];
    const errors = countBy(
      own,
      ({ error, answered }) => (answered ? null : error),
      ({ calling }) => calling,
    );
    const rare = errors.splice(ERRORS_SHOWN);
    return {
      from,
      to,
      service: calleeName(own),
      operations: totals.demand,
      missingParents: totals.missingParents,
      ...toLayerMeasures(totals),
      errors,
      ...(rare.length > 0 && { otherErrors: { errors: rare.length, count: sum(rare.map(({ count }) => count)) } }),
      clientErrorCodes: countAnsweredCodes(own),
      latencyMs: readLatency(stringId),
    };
  });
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
    layers: await buildLayerRows(store, aggregates, listed),
    other: other && { layers: other.count, ...toLayerMeasures(readTotals(other.row)) },
  };
}
