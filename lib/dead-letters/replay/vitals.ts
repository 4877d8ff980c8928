import { layerOfText } from "../../ledger/layer";
import { valuesOf } from "../../ledger/sheet";
import { PLACES, SPREAD } from "../../ledger/tally";
import { spreadsOf } from "../../queries/lens";
import { tallyOf } from "../../queries/selection";
import { totalsOf } from "../../queries/summary";
import type { Store } from "../../store/store";

/** How one layer treated the operations that started in a window. A replay joins an old one, so these are live work. */
export interface Vitals {
  from: string | null;
  to: string;
  attempts: number;
  perSecond: number;
  refused: number;
  duplicateEffects: number;
  /** The 90th percentile of handling, plus that of waiting in the queue. */
  slowMs: number;
  /** The attempts a second that its workers could take, if they say how many they are. */
  capacity: number | null;
}

/** Of the layers into and out of these services, by the layer's text. */
export async function vitalsOf(
  store: Store,
  services: string[],
  from: number,
  to: number,
): Promise<Map<string, Vitals>> {
  const { layers, places, spreads } = await tallyOf(store, { from, to }, ["layers", "places", "spreads"]);
  const named = await store.terms.using(({ textOf }) =>
    layers.rows.map(([term, row]) => ({ term, row, text: textOf(term) })),
  );
  const [latencyOf, waitingOf] = [spreadsOf(spreads, SPREAD.latency), spreadsOf(spreads, SPREAD.waiting)];
  const vitals = new Map<string, Vitals>();
  for (const { term, row, text } of named) {
    const layer = layerOfText(text);
    const { attempts, admitted, attemptOutcomes, duplicateEffects, workMs } = totalsOf(row);
    if (attempts === 0 || !services.includes(layer.from ?? layer.to)) continue;
    const workers = valuesOf(places.peek(term), PLACES).bulkheadLimit / attempts;
    vitals.set(text, {
      from: layer.from,
      to: layer.to,
      attempts,
      perSecond: (1000 * attempts) / (to - from),
      refused: attemptOutcomes.rejected + attemptOutcomes.unsent,
      duplicateEffects,
      slowMs: (latencyOf(term).p90 ?? 0) + (waitingOf(term).p90 ?? 0),
      capacity: workers > 0 && workMs > 0 ? (1000 * workers * admitted) / workMs : null,
    });
  }
  return vitals;
}
