import type { Claim, Trace } from "./link-messages";
import type { OperationKey } from "./operation-key";

/**
 * Finds the spans that a kept operation claims, but that the present rules would give to another operation or to none.
 * Returns the operations that claim each such span, by span id. `listSpansByRules` returns the ids of the spans that
 * the present rules give to an operation.
 */
export function findContestedSpans(
  { facts, linkMessages }: Trace,
  listSpansByRules: (key: OperationKey) => string[] | undefined,
): Map<string, OperationKey[]> {
  const claims = linkMessages.flatMap(({ claim }) => claim ?? []);
  const byRules = claims.map(({ key }) => new Set(listSpansByRules(key)));
  const isFree = (spanId: string): boolean => !byRules.some((spanIds) => spanIds.has(spanId));

  // A claim that lists no spans accepts what the rules give it. If they give it nothing, it takes the spans in its time
  // range that the rules give to no other claimant.
  function listClaimedSpans({ spanIds, from, to }: Claim, index: number): Iterable<string> {
    if (spanIds) return spanIds;
    if (byRules[index]?.size) return byRules[index];
    return facts.flatMap(({ spanId, start, end }) => (start >= from && end <= to && isFree(spanId) ? spanId : []));
  }

  const claimants = new Map<string, OperationKey[]>();
  const contested = new Set<string>();
  for (const [index, claim] of claims.entries()) {
    for (const spanId of listClaimedSpans(claim, index)) {
      claimants.set(spanId, [...(claimants.get(spanId) ?? []), claim.key]);
      if (!byRules[index]?.has(spanId)) contested.add(spanId);
    }
  }
  return new Map(Array.from(contested, (spanId) => [spanId, claimants.get(spanId) as OperationKey[]]));
}
