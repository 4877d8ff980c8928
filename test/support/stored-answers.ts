import { queryBreakdown } from "../../lib/queries/core/breakdown";
import { querySeries } from "../../lib/queries/core/series";
import { querySummary } from "../../lib/queries/core/summary";
import { queryLayers } from "../../lib/queries/layers/layers";
import { queryOperations } from "../../lib/queries/operations/list";

/** Returns answers that between them read every kind of table in the store. */
export async function collectStoredAnswers(app) {
  const { store, now } = app;
  const answers = {
    summary: await querySummary(store, {}),
    series: await querySeries(store, {}, 60_000),
    layers: await queryLayers(store, {}),
    tenants: await queryBreakdown(store, {}, "tenant"),
    operations: await queryOperations(store, {}, { limit: 1000 }, now),
    resolutions: await store.journal.latestResolutions(10),
    deadLetters: await app.all(),
    trail: await app.ask("trail"),
    silences: (await app.ask("alerts")).silences,
    pins: (await app.ask("storage")).pins,
  };
  return JSON.parse(JSON.stringify(answers));
}
