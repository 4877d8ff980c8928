// Reports what each service's telemetry includes and leaves out.
import { groupBy, sum } from "../../collections";
import { compareText } from "../../ledger/facts/fact";
import { parseLayerText } from "../../ledger/facts/layer";
import { pairKey, SERVICE, splitPairKey, TOTALS } from "../../ledger/measures/aggregates";
import { readColumns, sumRows } from "../../ledger/measures/sum-table";
import type { Store } from "../../store/store";
import { ratio } from "../core/counts";
import { OTHER_LAYERS } from "../core/followed-layers";
import { foldRows, projectColumns } from "../core/narrow-tables";
import { queryAggregates, type Selection, toRange } from "../core/selection";
import { type Declared, describeSources, type TelemetrySource } from "../core/sources";
import { forEachText } from "../core/texts";
import { loadTraitCounts } from "../core/traits";
import { ATTEMPT_COLUMNS } from "../layers/ranks";
import { type IdProposal, proposeIds } from "./id-proposals";
import { loadLatestTraces } from "./latest-traces";
import { findReusedIds, type ReusedId } from "./reused-ids";
import { findSamplers, type SamplingEvidence } from "./samplers";

const SERVICES_SHOWN = 500;

export interface ServiceCoverage extends TelemetrySource {
  /** These four count spans. They cover whole minutes, and they ignore the filters. */
  received: number;
  resent: number;
  refused: number;
  late: number;
  /** The number of operations in which the service has a span. */
  operations: number;
  taggedShare: number | null;
  deadlineShare: number | null;
  /**
   * The share of attempts seen from both sides, among those that the service makes, or receives with no known caller.
   */
  bothSidesShare: number | null;
  skewed: number;
}

/** The one change to the telemetry that would improve the answers most. */
export type Advice =
  | "stopReusingIds"
  | "declareRate"
  | "stopTailSampling"
  | "mapId"
  | "tagId"
  | "stopSampling"
  | "instrumentCallees"
  | "stateDeadlines"
  | "declareSources";

export interface Coverage extends SamplingEvidence {
  /** The busiest service comes first. */
  services: ServiceCoverage[];
  moreServices: number;
  proposals: IdProposal[];
  reusedIds: ReusedId[];
  advice: Advice | null;
}

function chooseAdvice(
  services: ServiceCoverage[],
  proposals: IdProposal[],
  { samplers }: SamplingEvidence,
): Advice | null {
  const total = sum(services.map(({ operations }) => operations));
  const mean = (share: (service: ServiceCoverage) => number | null): number =>
    sum(services.map((each) => (share(each) ?? 1) * each.operations)) / total;
  if (total === 0) return null;
  if (samplers[0]) return samplers[0].by === "head" ? "declareRate" : "stopTailSampling";
  if (services.some(({ completeness }) => completeness === "sampled")) return "stopSampling";
  if (mean(({ taggedShare }) => taggedShare) < 0.5) return proposals.length ? "mapId" : "tagId";
  if (mean(({ deadlineShare }) => deadlineShare) < 0.5) return "stateDeadlines";
  if (mean(({ bothSidesShare }) => bothSidesShare) < 0.8) return "instrumentCallees";
  return services.some(({ completeness }) => completeness === "unknown") ? "declareSources" : null;
}

export async function queryCoverage(store: Store, config: Declared, selection: Selection): Promise<Coverage> {
  const range = toRange(selection);
  const aggregates = await queryAggregates(store, selection, ["services", "layers", "traits"], {
    layers: projectColumns([ATTEMPT_COLUMNS, [TOTALS.oneSided], [TOTALS.skewed]]),
    traits: foldRows((key) => pairKey(OTHER_LAYERS, splitPairKey(key)[1])),
  });
  const counts = new Map<string, Record<keyof typeof SERVICE, number>>();
  await forEachText(store, aggregates.services.keys, (service, stringId) =>
    counts.set(service, readColumns(aggregates.services.peek(stringId), SERVICE)),
  );
  const calls = new Map<string, number[]>();
  await forEachText(store, aggregates.layers.keys, (text, stringId) => {
    const { from, to } = parseLayerText(text);
    calls.set(from ?? to, sumRows([aggregates.layers.peek(stringId), calls.get(from ?? to) ?? [0, 0, 0]]));
  });
  const partitions = await Promise.all(store.partitions.map((partition) => partition.readLatest().arrivals(range)));
  const arrivals = groupBy(partitions.flat(), ({ service }) => service);
  const refusals = groupBy(
    (await store.journal.refusals(range)).filter(({ service }) => service !== ""),
    ({ service }) => service,
  );
  const named = [...counts.keys(), ...arrivals.keys(), ...refusals.keys()].map((service) => ({
    service,
    weight: null,
  }));

  const services = describeSources(
    [...named, ...(await loadTraitCounts(store, aggregates.traits, ["service", "weight"]))],
    config,
  ).map(({ service, completeness, keptShare }): ServiceCoverage => {
    const { operations = 0, inferred = 0, withDeadline = 0 } = counts.get(service) ?? {};
    const spans = (name: "received" | "resent" | "late"): number =>
      sum((arrivals.get(service) ?? []).map((count) => count[name]));
    const [attempts = 0, oneSided = 0, skewed = 0] = calls.get(service) ?? [];
    return {
      service,
      completeness,
      keptShare,
      received: spans("received"),
      resent: spans("resent"),
      refused: sum((refusals.get(service) ?? []).map(({ count }) => count)),
      late: spans("late"),
      operations,
      taggedShare: ratio(operations - inferred, operations),
      deadlineShare: ratio(withDeadline, operations),
      bothSidesShare: ratio(attempts - oneSided, attempts),
      skewed,
    };
  });
  services.sort((a, b) => b.received - a.received || compareText(a.service, b.service));
  const traces = await loadLatestTraces(store, selection);
  const proposals = services.some(({ taggedShare }) => (taggedShare ?? 1) < 0.95) ? proposeIds(traces, config) : [];
  const evidence = findSamplers(traces, config.sources);
  const reused = await findReusedIds(store, selection);
  return {
    services: services.slice(0, SERVICES_SHOWN),
    moreServices: Math.max(0, services.length - SERVICES_SHOWN),
    proposals,
    reusedIds: reused,
    ...evidence,
    advice: reused.length > 0 ? "stopReusingIds" : chooseAdvice(services, proposals, evidence),
  };
}
