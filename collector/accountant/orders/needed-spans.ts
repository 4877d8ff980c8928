import { groupBy } from "../../../lib/collections";
import { assemble } from "../../../lib/ledger/assembly/assemble";
import type { Trace } from "../../../lib/ledger/assembly/link-messages";
import type { Fact } from "../../../lib/ledger/facts/fact";
import { operationHash, partitionForHash, tiebreakHash } from "../../../lib/store/hashes";
import type { Partition } from "../../../lib/store/partition";
import { contains, joinRanges } from "../../../lib/store/ranges";
import { ENDLESS, endlessTraceSpans } from "../../../lib/store/sealing/state";
import { MINUTE, SECOND } from "../../../lib/store/time-units";
import { findTraces } from "../../../lib/store/traces";
import type { Cycle } from "../cycle";

/**
 * The operation of a delivery depends on the producer's trace, and that trace depends on the producer's other
 * deliveries.
 */
const LINKS_FOLLOWED = 2;
/** A span within this time of a kept operation's span is evidence too. */
const MARGIN = MINUTE * SECOND;

/** The spans of a trace that must stay: all of them, or only the spans with these ids. */
export type NeededSpans = "whole" | Set<string>;

/**
 * Returns the spans that belong to a kept operation, by trace id. It also records each trace's linked traces in
 * `links`.
 */
async function findKeptSpans(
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
    const kept = await (store.partitions[owner] as Partition).readLatest().findKept(own.map(({ hash }) => hash));
    for (const { members, hash } of own) {
      if (!kept.has(hash)) continue;
      const excluded = kept.get(hash)?.operation?.excluded ?? [];
      for (const { fact } of members) if (!contains(excluded, fact.start)) facts.push(fact);
    }
  }
  return groupBy(facts, ({ traceId }) => traceId);
}

/** A trace stays whole while any of its spans is needed, unless the trace is so long that it might never end. */
function chooseNeededSpans({ facts }: Trace, kept: Fact[], { sealing, now }: Cycle): NeededSpans | undefined {
  const near = joinRanges(kept.map(({ start, end }) => ({ from: start - MARGIN, to: end + MARGIN })));
  const needed = facts.filter(({ start }) => !contains(sealing.sealed, start) || contains(near, start));
  if (needed.length === 0) return undefined;
  const isEndless =
    facts.length - needed.length >= endlessTraceSpans(sealing, now / 1000) &&
    (facts.at(-1) as Fact).start - (facts[0] as Fact).start > ENDLESS.micros;
  // The parent stays too, so that a needed span does not become an orphan.
  return isEndless ? new Set(needed.flatMap(({ spanId, parentId }) => [spanId, parentId])) : "whole";
}

/**
 * Returns, by trace id, the spans that are needed to show or to count again an operation that is still in the ledger.
 */
export async function findNeededSpans(cycle: Cycle, traces: Trace[]): Promise<Map<string, NeededSpans>> {
  const [neededByTrace, links] = [new Map<string, NeededSpans>(), new Map<string, string[]>()];
  const examine = async (some: Trace[]): Promise<void> => {
    const kept = await findKeptSpans(cycle, some, links);
    for (const trace of some) {
      const own = chooseNeededSpans(trace, kept.get(trace.traceId) ?? [], cycle);
      if (own) neededByTrace.set(trace.traceId, own);
    }
  };
  await examine(traces);
  for (let hop = 0; hop < LINKS_FOLLOWED; hop++) {
    const further = [...new Set([...links.values()].flat())].filter((traceId) => !links.has(traceId));
    if (further.length > 0) await examine(await findTraces(cycle.store, further));
  }
  const isLinkedToNeeded = ([traceId, linked]: [string, string[]]): boolean =>
    !neededByTrace.has(traceId) && linked.some((other) => neededByTrace.get(other) === "whole");
  for (let hop = 0; hop < LINKS_FOLLOWED; hop++)
    for (const [traceId] of [...links].filter(isLinkedToNeeded)) neededByTrace.set(traceId, "whole");
  return neededByTrace;
}
