import { compareText } from "../../ledger/facts/fact";
import type { Traits } from "../../ledger/facts/shape";
import type { Mapping } from "../../ledger/facts/vocabulary";
import { findDeclaration, type SourceDeclarations } from "../../ledger/rules/sampling";

export type Completeness = "complete" | "sampled" | "unknown";

/** The part of the configuration that describes the telemetry. */
export interface Declared {
  sources: SourceDeclarations;
  attributes: Mapping;
}

export interface TelemetrySource {
  service: string;
  /** Most samplers leave no mark, so a source is complete only if the configuration says so. */
  completeness: Completeness;
  /** The lowest share of the service's spans that a sampler says it kept, or else the declared share. */
  keptShare: number | null;
}

/** Returns the completeness that the configuration declares. A null service gets the default. */
export function declaredCompleteness(service: string | null, { sources }: Declared): Completeness {
  const declared = findDeclaration(service, sources);
  return typeof declared === "number" ? "sampled" : declared;
}

function findDeclaredShare(service: string, { sources }: Declared): number | null {
  const declared = findDeclaration(service, sources);
  return typeof declared === "number" ? declared : null;
}

/** What a sampler reports on the spans overrides the configuration. */
export function describeSources(traits: Pick<Traits, "service" | "weight">[], config: Declared): TelemetrySource[] {
  const weights = new Map<string, number>();
  for (const { service, weight } of traits) weights.set(service, Math.max(weights.get(service) ?? 0, weight ?? 0));
  return Array.from(weights, ([service, weight]) => ({
    service,
    completeness: weight ? "sampled" : declaredCompleteness(service, config),
    keptShare: weight ? 1 / weight : findDeclaredShare(service, config),
  })).sort((a, b) => compareText(a.service, b.service));
}

const SAMPLED_NAMED = 3;

/** The overview's summary of the sources. Its size does not grow with the number of sources. */
export interface SourceCounts {
  counts: Record<Completeness, number>;
  /** The first few sources that are sampled. */
  sampled: TelemetrySource[];
}

export function countSources(sources: TelemetrySource[]): SourceCounts {
  const counts = { complete: 0, sampled: 0, unknown: 0 };
  for (const { completeness } of sources) counts[completeness]++;
  return { counts, sampled: sources.filter(({ completeness }) => completeness === "sampled").slice(0, SAMPLED_NAMED) };
}
