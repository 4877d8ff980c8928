// Finds the deploy that came just before a finding.

import { queryAggregatesByStep, type Selection } from "../../queries/core/selection";
import { fitStepToResolution, queryTimeResolution } from "../../queries/core/time-resolution";
import { loadTraitReader } from "../../queries/core/traits";
import { findChanges, type ReportedChange } from "../../queries/overview/changes";
import type { Store } from "../../store/store";

/** A deploy came just before a finding if its version first reported at most this long before the finding's start. */
const BEFORE_MS = 300_000;
const STEP_MS = 10_000;

interface DeploySearch {
  startedAt: number;
  /** How much later than `startedAt` the trouble may really have begun. */
  startErrorMs: number;
  /** The services to look at, the likeliest first. The default is every service that the operations pass through. */
  services?: string[];
}

export async function findDeploy(
  store: Store,
  selection: Selection,
  { startedAt, startErrorMs, services }: DeploySearch,
): Promise<ReportedChange | undefined> {
  // The first half of this time shows which versions were running already.
  const around = { ...selection, from: startedAt - 2 * BEFORE_MS, to: startedAt + startErrorMs };
  const stepMs = fitStepToResolution(await queryTimeResolution(store, around), STEP_MS);
  const buckets = [...(await queryAggregatesByStep(store, around, stepMs, ["traits"]))];
  const readTraits = await loadTraitReader(
    store,
    buckets.map(([, { traits }]) => traits),
    ["service", "version", "policy"],
  );
  const reported = buckets.map(([t, { traits }]) => ({ t, traits: readTraits(traits) }));
  const findLatest = (only?: string): ReportedChange | undefined =>
    findChanges(
      reported.map(({ t, traits }) => ({ t, traits: traits.filter(({ service }) => service === (only ?? service)) })),
    ).findLast(({ t, what }) => what === "version" && t + stepMs > startedAt - BEFORE_MS);
  return services ? services.map((service) => findLatest(service)).find(Boolean) : findLatest();
}

export const toDeployEvidence = (deploy: ReportedChange | undefined): Record<string, string | null> => ({
  deployedService: deploy?.service ?? null,
  deployedVersion: deploy?.to ?? null,
});
