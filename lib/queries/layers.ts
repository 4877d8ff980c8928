import { compareText } from "../ledger/fact";
import { layerOfText } from "../ledger/layer";
import type { Traits } from "../ledger/shape";
import { Sheet, valuesOf } from "../ledger/sheet";
import { LAYER, pairOf } from "../ledger/tally";
import type { Store } from "../store/store";
import { type AttemptCounts, attemptCountsOf, costOf, largest, ratio } from "./counts";
import { millis, type Selection, tallyOf } from "./selection";

export const LAYERS_SHOWN = 500;

export interface LayerMeasures extends AttemptCounts {
  steps: number;
  amplification: number | null;
  workMs: number;
  afterDeadlineMs: number;
  cost: number;
}

export interface LayerRow extends LayerMeasures {
  from: string | null;
  to: string;
  /** The callee's own name, if a receiving side was seen. */
  service: string | null;
  operations: number;
}

export interface Layers {
  layers: LayerRow[];
  /** The layers beyond the limit, together. An operation can be in several of them, so it has no count of operations. */
  other: (LayerMeasures & { layers: number }) | null;
}

function measuresOf(row: number[]): LayerMeasures {
  const { steps, work, afterDeadline, cost } = valuesOf(row, LAYER);
  const counts = attemptCountsOf(row, LAYER.attemptOutcomes);
  return {
    steps,
    ...counts,
    amplification: ratio(counts.attempts, steps),
    workMs: millis(work),
    afterDeadlineMs: millis(afterDeadline),
    cost: costOf(cost),
  };
}

/** For each layer, the service that received most of its attempts. */
function servicesOf(receivers: Sheet, textOf: (term: number) => string): Map<number, string> {
  const counts = new Map<number, Map<string, number>>();
  for (const [key, [count = 0]] of receivers.rows) {
    const [layer, traits] = pairOf(key);
    const { service } = JSON.parse(textOf(traits) || "{}") as Traits;
    const services = counts.get(layer) ?? new Map<string, number>();
    counts.set(layer, services.set(service, (services.get(service) ?? 0) + count));
  }
  const busiest = (services: Map<string, number>): string =>
    [...services].sort(([a, m], [b, n]) => n - m || compareText(a, b))[0]?.[0] as string;
  return new Map(Array.from(counts, ([layer, services]) => [layer, busiest(services)]));
}

/** The layers with the most attempts first. */
export async function layers(store: Store, selection: Selection, limit = LAYERS_SHOWN): Promise<Layers> {
  const tally = await tallyOf(store, selection, ["layers", "receivers"]);
  const { all, services } = await store.terms.using(({ textOf }) => ({
    all: Array.from(tally.layers.rows, ([term, row]) => ({
      term,
      row,
      text: textOf(term),
      ...attemptCountsOf(row, LAYER.attemptOutcomes),
    })),
    services: servicesOf(tally.receivers, textOf),
  }));
  const present = all.filter(({ attempts }) => attempts > 0);
  const [shown, rest] = largest(present, limit, (a, b) => b.attempts - a.attempts || compareText(a.text, b.text));
  const together = new Sheet(LAYER.width);
  for (const { row } of rest) together.addRow(0, row);

  return {
    layers: shown.map(({ term, row, text }) => {
      const { from, to } = layerOfText(text);
      return {
        from,
        to,
        service: services.get(term) ?? null,
        operations: row[LAYER.operations] as number,
        ...measuresOf(row),
      };
    }),
    other: rest.length ? { layers: rest.length, ...measuresOf(together.row(0)) } : null,
  };
}
