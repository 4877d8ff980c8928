import type { Assembly } from "./assemble";
import type { Claim, Trace } from "./link-messages";
import type { OperationKey } from "./operation-key";

/**
 * Finds the spans that the present rules would take away from the kept operation that claims them.
 * Gives the operations that claim each of those, by span id. `natural` is the trace as the rules share it out.
 */
export function contestedSpans({ facts, linkMessages }: Trace, natural: Assembly): Map<string, OperationKey[]> {
  const claims = linkMessages.flatMap(({ claim }) => claim ?? []);
  const held = claims.map(({ key }) => new Set(natural.shareOf(key)?.members.map(({ fact }) => fact.spanId)));
  const spansClaimed = ({ spanIds, from, to }: Claim, at: number): Iterable<string> => {
    if (spanIds) return spanIds;
    if (held[at]?.size) return held[at];
    const isFree = (spanId: string): boolean => !held.some((ids) => ids.has(spanId));
    return facts.flatMap(({ spanId, start, end }) => (start >= from && end <= to && isFree(spanId) ? spanId : []));
  };

  const claimants = new Map<string, OperationKey[]>();
  const contested = new Set<string>();
  for (const [at, claim] of claims.entries()) {
    for (const spanId of spansClaimed(claim, at)) {
      claimants.set(spanId, [...(claimants.get(spanId) ?? []), claim.key]);
      if (!held[at]?.has(spanId)) contested.add(spanId);
    }
  }
  return new Map(Array.from(contested, (spanId) => [spanId, claimants.get(spanId) as OperationKey[]]));
}
