// Says how many operations a sampled operation stands for. That number is its weight.

import type { Side } from "./side";

/** No real sampler keeps less. A larger weight would make the sums inexact. */
export const LOWEST_RATE = 1e-6;

/** A number is the share of traces that a sampler keeps. */
export type SourceDeclaration = "complete" | "sampled" | "unknown" | number;

export interface SourceDeclarations {
  default: SourceDeclaration;
  services: Record<string, SourceDeclaration>;
}

/** A null service gets the default. */
export const findDeclaration = (service: string | null, sources: SourceDeclarations): SourceDeclaration =>
  service !== null && Object.hasOwn(sources.services, service)
    ? (sources.services[service] as SourceDeclaration)
    : sources.default;

/**
 * Returns the largest weight that a sampler wrote on any span. With no such mark, the rate that is declared for the first
 * span's service applies, because the sampler decides where a trace begins. Returns null if neither is known.
 */
export function findSamplingWeight(
  sides: Side[],
  first: Side | undefined,
  sources?: SourceDeclarations,
): number | null {
  const marked = sides.reduce((largest, { fact }) => Math.max(largest, fact.shape.weight ?? 0), 0);
  if (marked) return Math.min(marked, 1 / LOWEST_RATE);
  const declared = sources && findDeclaration(first?.fact.shape.service ?? null, sources);
  return typeof declared === "number" ? 1 / declared : null;
}

/** A threshold has few digits, so 10% may give a weight of 9.999. */
const NEARLY_WHOLE = 0.001;

/**
 * Sums must be whole numbers, so that an operation can be taken out again exactly. A weight of 2.5 therefore becomes 2 for
 * half of the operations, and 3 for the others. The operation's start stands in for chance.
 */
export function roundWeight(weight: number, startedAt: number): number {
  if (Math.abs(weight - Math.round(weight)) < NEARLY_WHOLE * weight) return Math.round(weight);
  const mixed = Math.imul(startedAt | 0, 0x9e3779b1);
  return Math.floor(weight + (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca77) >>> 0) / 2 ** 32);
}
