import { groupBy } from "../../../lib/collections";
import { assemble } from "../../../lib/ledger/assembly/assemble";
import type { Trace } from "../../../lib/ledger/assembly/link-messages";
import type { Fact } from "../../../lib/ledger/facts/fact";
import { tracesWithIds } from "../../../lib/queries/operations/find";
import { operationHash, partitionForHash, tiebreakHash } from "../../../lib/store/id-index/hashes";
import type { Partition } from "../../../lib/store/partition";
import { contains, joinedRanges } from "../../../lib/store/ranges";
import { MINUTE } from "../../../lib/store/rollups/sealed-totals";
import { SECOND } from "../../../lib/store/rollups/sum-range";
import { ENDLESS, endlessTraceSpans } from "../../../lib/store/sealing/state";
import type { Cycle } from "../cycle";

/** Who owns a delivery depends on its producer's trace, and that on the producer's other deliveries. */
const LINKS_FOLLOWED = 2;
/** What happened this near to a kept operation's span is evidence too. */
const MARGIN = MINUTE * SECOND;

/** The spans of a trace that stay: all of them, or only those with these ids. */
export type NeededSpans = "whole" | Set<string>;

/** By trace, the spans that belong to a kept operation. */
async function keptSpans(
  { store }: Cycle,
  traces: Trace[],
  links: Map<string, string[]>,
): Promise<Map<string, Fact[]>> {
  const shares = traces.flatMap((trace) => {
    const { shares: own, linkMessages } = assemble(trace);
    const visitors = trace.linkMessages.flatMap(({ visit }) => visit?.traceId ?? []);
    links.set(trace.traceId, [...linkMessages.map(({ to }) => to), ...visitors]);
    return own.map(({ key, members }) => ({
      members,
      hash: tiebreakHash(key),
      owner: partitionForHash(operationHash(key), store.partitions.length),
    }));
  });
  const facts: Fact[] = [];
  for (const [owner, own] of groupBy(shares, (share) => share.owner)) {
    const kept = await (store.partitions[owner] as Partition).readLatest().keptAmong(own.map(({ hash }) => hash));
    for (const { members, hash } of own) {
      if (!kept.has(hash)) continue;
      const excluded = kept.get(hash)?.operation?.excluded ?? [];
      for (const { fact } of members) if (!contains(excluded, fact.start)) facts.push(fact);
    }
  }
  return groupBy(facts, ({ traceId }) => traceId);
}

/** A trace stays whole while any of it is needed, unless it goes on so long that it might never end. */
function stayingOf({ facts }: Trace, kept: Fact[], { sealing, now }: Cycle): NeededSpans | undefined {
  const near = joinedRanges(kept.map(({ start, end }) => ({ from: start - MARGIN, to: end + MARGIN })));
  const needed = facts.filter(({ start }) => !contains(sealing.sealed, start) || contains(near, start));
  if (needed.length === 0) return undefined;
  const isEndless =
    facts.length - needed.length >= endlessTraceSpans(sealing, now / 1000) &&
    (facts.at(-1) as Fact).start - (facts[0] as Fact).start > ENDLESS.micros;
  // With its parent, a span that stays does not become an orphan.
  return isEndless ? new Set(needed.flatMap(({ spanId, parentId }) => [spanId, parentId])) : "whole";
}

/** By trace, the spans that some operation which is still in the ledger needs, to be shown or to be counted again. */
export async function findNeededSpans(cycle: Cycle, traces: Trace[]): Promise<Map<string, NeededSpans>> {
  const [staying, links] = [new Map<string, NeededSpans>(), new Map<string, string[]>()];
  const examine = async (some: Trace[]): Promise<void> => {
    const kept = await keptSpans(cycle, some, links);
    for (const trace of some) {
      const own = stayingOf(trace, kept.get(trace.traceId) ?? [], cycle);
      if (own) staying.set(trace.traceId, own);
    }
  };
  await examine(traces);
  for (let hop = 0; hop < LINKS_FOLLOWED; hop++) {
    const further = [...new Set([...links.values()].flat())].filter((traceId) => !links.has(traceId));
    if (further.length > 0) await examine(await tracesWithIds(cycle.store, further));
  }
  const isHeld = ([traceId, linked]: [string, string[]]): boolean =>
    !staying.has(traceId) && linked.some((other) => staying.get(other) === "whole");
  for (let hop = 0; hop < LINKS_FOLLOWED; hop++)
    for (const [traceId] of [...links].filter(isHeld)) staying.set(traceId, "whole");
  return staying;
}
