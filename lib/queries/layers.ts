import { groupBy, sum } from "../collections";
import type { Percentiles } from "../ledger/histogram";
import { layerOfText } from "../ledger/layer";
import { SPREAD, type Tally } from "../ledger/tally";
import type { Store } from "../store/store";
import type { ListOf } from "./breakdown";
import { type ListedLayer, layerList } from "./layer-list";
import { spreadsOf } from "./lens";
import type { Selection } from "./selection";
import { type Totals, totalsOf } from "./summary";
import { type Counted, calleeOf, countBy, traitCountsOf } from "./traits";

const LAYERS_SHOWN = 500;
const ERRORS_SHOWN = 20;

const OF_ATTEMPTS = [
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

export type LayerMeasures = Pick<Totals, (typeof OF_ATTEMPTS)[number]> & { cost: number; pricedShare: number | null };

export interface LayerRow extends LayerMeasures {
  from: string | null;
  to: string;
  /** The callee's own name, if a receiving side was seen. */
  service: string | null;
  operations: number;
  /** How many of those have a span whose parent has not been received. */
  missingParents: number;
  /** The commonest first. */
  errors: Counted[];
  /** Only where there are more errors than are listed: how many more, and the attempts that had them. */
  otherErrors?: { errors: number; count: number };
  /** As callers saw it, within 4%. */
  latencyMs: Percentiles;
}

export interface Layers {
  layers: LayerRow[];
  /** The layers beyond the limit, together. An operation can be in several of them, so it has no count of operations. */
  other: (LayerMeasures & { layers: number }) | null;
}

export const measuresOf = (totals: Totals): LayerMeasures => ({
  ...(Object.fromEntries(OF_ATTEMPTS.map((name) => [name, totals[name]])) as Pick<
    Totals,
    (typeof OF_ATTEMPTS)[number]
  >),
  cost: totals.cost.total,
  pricedShare: totals.cost.pricedShare,
});

export async function layerRowsOf(
  store: Store,
  tally: Tally<"traits" | "spreads">,
  listed: ListedLayer[],
): Promise<LayerRow[]> {
  const traits = groupBy(await traitCountsOf(store, tally.traits, ["service", "error"]), ({ layer }) => layer);
  const latencyOf = spreadsOf(tally.spreads, SPREAD.latency);
  return listed.map(({ term, row, text }) => {
    const { from, to } = layerOfText(text);
    const totals = totalsOf(row);
    const own = traits.get(term) ?? [];
    const errors = countBy(
      own,
      ({ error }) => error,
      ({ calling }) => calling,
    );
    const rare = errors.splice(ERRORS_SHOWN);
    return {
      from,
      to,
      service: calleeOf(own),
      operations: totals.demand,
      missingParents: totals.missingParents,
      ...measuresOf(totals),
      errors,
      ...(rare.length > 0 && { otherErrors: { errors: rare.length, count: sum(rare.map(({ count }) => count)) } }),
      latencyMs: latencyOf(term),
    };
  });
}

/** The busiest layers and the worst, with the most attempts first. */
export async function layers(
  store: Store,
  selection: Selection,
  limit = LAYERS_SHOWN,
  which: Omit<ListOf, "limit"> = {},
): Promise<Layers> {
  const { tally, listed, other } = await layerList(store, selection, { limit, ...which }, ["traits", "spreads"]);
  return {
    layers: await layerRowsOf(store, tally, listed),
    other: other && { layers: other.count, ...measuresOf(totalsOf(other.row)) },
  };
}
