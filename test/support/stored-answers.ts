import { breakdown } from "../../lib/queries/breakdown";
import { layers } from "../../lib/queries/layers";
import { operations } from "../../lib/queries/operations";
import { series } from "../../lib/queries/series";
import { summary } from "../../lib/queries/summary";

/** Something from each kind of table. */
export async function storedAnswers(desk) {
  const { store, now } = desk;
  const answers = {
    summary: await summary(store, {}),
    series: await series(store, {}, 60_000),
    layers: await layers(store, {}),
    tenants: await breakdown(store, {}, "tenant"),
    operations: await operations(store, {}, { limit: 1000 }, now),
    resolutions: await store.journal.latestResolutions(10),
    deadLetters: await desk.all(),
    trail: await desk.ask("trail"),
    silences: (await desk.ask("alerts")).silences,
    pins: (await desk.ask("storage")).pins,
  };
  return JSON.parse(JSON.stringify(answers));
}
