import type { NamedLayer } from "../../format";
import { parseLayerText } from "../../ledger/facts/layer";
import { PLACES, SPREAD } from "../../ledger/measures/aggregates";
import { readColumns } from "../../ledger/measures/sum-table";
import { makePercentileReader } from "../../queries/core/layer-view";
import { queryAggregates } from "../../queries/core/selection";
import { readTotals } from "../../queries/core/summary";
import { queryCallees, toNamedLayer } from "../../queries/layers/layer-callees";
import type { Store } from "../../store/store";

/**
 * How one layer treated the operations that started in a window. A replayed message joins an old operation, so these
 * figures describe live work only.
 */
export interface LayerHealth extends NamedLayer {
  attempts: number;
  perSecond: number;
  refused: number;
  duplicateEffects: number;
  /** The 90th percentile of handling time, plus the 90th percentile of time spent waiting in the queue. */
  slowMs: number;
  /** How many attempts a second the layer's workers could handle. Null unless the spans give the number of workers. */
  capacity: number | null;
}

/** Measures the layers into and out of these services. The result is keyed by each layer's text. */
export async function measureLayerHealth(
  store: Store,
  services: string[],
  from: number,
  to: number,
): Promise<Map<string, LayerHealth>> {
  const { layers, places, spreads } = await queryAggregates(store, { from, to }, ["layers", "places", "spreads"]);
  const stored = await store.strings.using(({ lookUpText }) =>
    layers.rows.map(([stringId, row]) => ({ stringId, row, text: lookUpText(stringId) })),
  );
  const [readLatency, readWaiting] = [
    makePercentileReader(spreads, SPREAD.latency),
    makePercentileReader(spreads, SPREAD.waiting),
  ];
  const health = new Map<string, LayerHealth>();
  const watched = stored.filter(({ text }) => {
    const layer = parseLayerText(text);
    return services.includes(layer.from ?? layer.to);
  });
  for (const layer of await queryCallees(store, { from, to }, watched)) {
    const { stringId, row, text } = layer;
    const { attempts, admitted, attemptOutcomes, duplicateEffects, workMs } = readTotals(row);
    if (attempts === 0) continue;
    const workers = readColumns(places.peek(stringId), PLACES).bulkheadLimit / attempts;
    health.set(text, {
      ...toNamedLayer(layer),
      attempts,
      perSecond: (1000 * attempts) / (to - from),
      refused: attemptOutcomes.rejected + attemptOutcomes.unsent,
      duplicateEffects,
      slowMs: (readLatency(stringId).p90 ?? 0) + (readWaiting(stringId).p90 ?? 0),
      capacity: workers > 0 && workMs > 0 ? (1000 * workers * admitted) / workMs : null,
    });
  }
  return health;
}
