import { groupBy } from "../../lib/collections";
import { type Assembly, assemble, type TraceShare } from "../../lib/ledger/assembly/assemble";
import { diffLinkMessages, type LinkMessage, mergeLinkMessages } from "../../lib/ledger/assembly/link-messages";
import { type Fact, mergeFacts } from "../../lib/ledger/facts/fact";
import { MAX_SPANS } from "../../lib/ledger/rules/counting-rules";
import { EMPTY_LIST } from "../../lib/ledger/small-collections";
import { operationHash, traceHash, traceReference } from "../../lib/store/hashes";
import type { StoredTrace } from "../../lib/store/stored";
import type { AssembledTraces } from "./assembled-traces";
import { addChange, type ChangedOperations } from "./changed-operations";
import type { Cycle } from "./cycle";
import type { IncomingSpans } from "./incoming-spans";
import { setAside } from "./set-aside";

/**
 * Returns the block that holds all the spans of a trace, including its root, or else 0. Such a trace is seldom needed
 * again, so its facts are not stored in the ledger until they are needed.
 */
function findSoleBlock(facts: readonly Fact[]): number {
  const { block } = facts[0] as Fact;
  let hasRoot = false;
  for (const fact of facts) {
    if (fact.block !== block) return 0;
    hasRoot ||= fact.parentId.length === 0;
  }
  return hasRoot ? block : 0;
}

interface TraceOutputs {
  changed: ChangedOperations;
  /**
   * If this is given, `changed` keeps only the operations that have one trace so far, which arrived whole. All other
   * operations go here.
   */
  later: ChangedOperations | undefined;
  assembled: AssembledTraces;
}

/**
 * Moves to `later` every operation that is not made of a single whole trace. The traces of those operations will soon
 * be needed again, so their facts are stored. Only a store with one partition leaves facts in the journal, and in such
 * a store a reference is a row.
 */
function separateWholeTraces(
  updated: StoredTrace[],
  { changed, assembled }: TraceOutputs,
  later: ChangedOperations,
): void {
  const isAlone = ({ key }: TraceShare): boolean => {
    const hash = operationHash(key);
    return changed.get(hash, key.text)?.traces.length === 1 && !later.get(hash, key.text);
  };
  const whole = new Set<number | undefined>();
  for (const trace of updated) {
    if (trace.factsBlock && assembled.get(trace.row)?.shares.every(isAlone)) whole.add(trace.row);
    else trace.factsBlock = 0;
  }
  for (const change of changed.extract(({ traces }) => !whole.has(traces[0])).values) addChange(later, change);
}

/**
 * Adds spans and link messages to their traces. Every operation that had or has a share in an updated trace is marked
 * as changed. Returns the link messages that the updated traces must send.
 */
export async function updateTraces(
  cycle: Cycle,
  incoming: IncomingSpans,
  delivered: LinkMessage[],
  outputs: TraceOutputs,
): Promise<LinkMessage[]> {
  const { changed, later, assembled } = outputs;
  const { store, ledger, progress, largeGroups } = cycle;
  const messagesByTrace = groupBy(delivered, ({ to }) => to);
  for (const traceId of messagesByTrace.keys()) incoming.putIfAbsent(traceHash(traceId), traceId, EMPTY_LIST);
  const { hashes, texts, values } = incoming;
  const stored = await ledger.traces.find(hashes, (traceId) => incoming.get(traceHash(traceId), traceId) !== undefined);
  const updated: StoredTrace[] = [];
  const outgoing: LinkMessage[] = [];

  for (let at = 0; at < values.length; at++) {
    const traceId = texts[at] as string;
    const before = stored.size > 0 ? stored.get(traceId) : undefined;
    const storedFacts = before?.facts ?? EMPTY_LIST;
    const storedLinkMessages = before?.linkMessages ?? EMPTY_LIST;
    let facts = mergeFacts(storedFacts, values[at] as Fact[], cycle.arrivals.countResent);
    const linkMessages = mergeLinkMessages(
      storedLinkMessages,
      (messagesByTrace.size > 0 && messagesByTrace.get(traceId)) || EMPTY_LIST,
    );
    cycle.effort.reread += storedFacts.length;
    if (facts && facts.length > MAX_SPANS) {
      progress.setAside += facts.length - storedFacts.length;
      facts = undefined;
    }
    if (!facts && !linkMessages) continue;

    // With several partitions, facts are always stored. The accountant of another partition might need them, and it
    // cannot write to this partition.
    const factsBlock = before || linkMessages || store.partitions.length > 1 ? 0 : findSoleBlock(facts as Fact[]);
    const trace = {
      // A new trace gets its row below, once it is known to assemble.
      row: before?.row ?? 0,
      traceId,
      factsBlock,
      facts: facts ?? storedFacts,
      linkMessages: linkMessages ?? storedLinkMessages,
    };
    let assembly: Assembly;
    try {
      assembly = assemble(trace);
    } catch (error) {
      setAside(cycle, trace.facts.length - storedFacts.length, `trace ${traceId}`, error);
      continue;
    }
    progress.spans += trace.facts.length - storedFacts.length;
    if (!before) trace.row = ledger.traces.create(hashes[at] as number);
    updated.push(trace);
    largeGroups.noteAccounted(hashes[at] as number, traceId, trace.facts.length);

    const reference = traceReference(trace.row, cycle.partition, store.partitions.length);
    const { shares, linkMessages: sending } = assembly;
    const earlier = before && assemble(before);
    assembled.set(reference, assembly);
    for (const { key } of shares) {
      addChange((!factsBlock && later) || changed, { key, traces: [reference], resolution: undefined });
      if (largeGroups.has(key.text)) trace.factsBlock = 0;
    }
    for (const { key } of earlier?.shares ?? EMPTY_LIST)
      if (!assembly.findShare(key)) addChange(changed, { key, traces: [], resolution: undefined });
    for (const linkMessage of diffLinkMessages(earlier?.linkMessages ?? EMPTY_LIST, sending))
      outgoing.push(linkMessage);
  }

  if (later) separateWholeTraces(updated, outputs, later);
  await ledger.traces.save(updated);
  return outgoing;
}
