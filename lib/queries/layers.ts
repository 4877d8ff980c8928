import { groupBy } from "../collections";
import { compareText } from "../ledger/fact";
import type { Percentiles } from "../ledger/histogram";
import { layerOfText } from "../ledger/layer";
import { sumOfRows } from "../ledger/sheet";
import { SPREAD, type Tally, TOTALS } from "../ledger/tally";
import type { Store } from "../store/store";
import { attemptCountsOf, largest } from "./counts";
import { lensOf, spreadOf } from "./lens";
import { type Selection, tallyOf } from "./selection";
import { type Totals, totalsOf } from "./summary";
import { type Counted, countBy, traitCountsOf } from "./traits";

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
  /** As callers saw it, within 4%. */
  latencyMs: Percentiles;
}

export interface Layers {
  layers: LayerRow[];
  /** The layers beyond the limit, together. An operation can be in several of them, so it has no count of operations. */
  other: (LayerMeasures & { layers: number }) | null;
}

export const LAYER_PARTS = ["layers", "traits", "spreads"] as const;

const measuresOf = (totals: Totals): LayerMeasures => ({
  ...(Object.fromEntries(OF_ATTEMPTS.map((name) => [name, totals[name]])) as Pick<
    Totals,
    (typeof OF_ATTEMPTS)[number]
  >),
  cost: totals.cost.total,
  pricedShare: totals.cost.pricedShare,
});

/** With `only`, just the layer that has that term. */
export async function layersOfTally(
  store: Store,
  tally: Tally<(typeof LAYER_PARTS)[number]>,
  limit: number,
  only?: number,
): Promise<Layers> {
  const rows = tally.layers.rows.filter(([term]) => (only ?? term) === term);
  const all = await store.terms.using(({ textOf }) =>
    rows.map(([term, row]) => ({
      term,
      row,
      text: textOf(term),
      attempts: attemptCountsOf(row, TOTALS.attemptOutcomes).attempts,
    })),
  );
  const [shown, rest] = largest(
    all.filter(({ attempts }) => attempts > 0),
    limit,
    (a, b) => b.attempts - a.attempts || compareText(a.text, b.text),
  );

  const traits = groupBy((await traitCountsOf(store, [tally.traits])).flat(), ({ layer }) => layer);

  return {
    layers: shown.map(({ term, row, text }) => {
      const { from, to } = layerOfText(text);
      const totals = totalsOf(row);
      const own = traits.get(term) ?? [];
      return {
        from,
        to,
        service:
          countBy(
            own,
            ({ service }) => service,
            ({ receiving }) => receiving,
          )[0]?.name ?? null,
        operations: totals.demand,
        missingParents: totals.missingParents,
        ...measuresOf(totals),
        errors: countBy(
          own,
          ({ error }) => error,
          ({ calling }) => calling,
        ).slice(0, ERRORS_SHOWN),
        latencyMs: spreadOf(tally.spreads, term, SPREAD.latency),
      };
    }),
    other: rest.length ? { layers: rest.length, ...measuresOf(totalsOf(sumOfRows(rest.map(({ row }) => row)))) } : null,
  };
}

/** The layers with the most attempts first. */
export async function layers(store: Store, selection: Selection, limit = LAYERS_SHOWN): Promise<Layers> {
  const lens = await lensOf(store, selection);
  return layersOfTally(store, await tallyOf(store, lens.selection, LAYER_PARTS), limit, lens.layer);
}
