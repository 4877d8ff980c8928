import { groupBy } from "../../lib/collections";
import { type Assembly, assemble, type TraceShare } from "../../lib/ledger/assembly/assemble";
import { corrections, type LinkMessage, mergeLinkMessages } from "../../lib/ledger/assembly/link-messages";
import { type Fact, mergeFacts } from "../../lib/ledger/facts/fact";
import { cachedShapeIds, type Shape } from "../../lib/ledger/facts/shape";
import { MAX_SPANS } from "../../lib/ledger/rules/counting-rules";
import { EMPTY_LIST } from "../../lib/ledger/small-collections";
import { type StoredTrace, writeTrace } from "../../lib/store/codec/facts";
import { operationHash, traceHash, traceReference } from "../../lib/store/id-index/hashes";
import { decodeTraces } from "../../lib/store/traces";
import type { Arrivals } from "./arrivals";
import type { AssembledTraces } from "./assembled";
import { type Cycle, type Touched, touch } from "./cycle";
import { setAside } from "./set-aside";

export async function storedTraces(
  { store, ledger, keys }: Cycle,
  isWanted: (traceId: string) => boolean,
  hashes: number[],
): Promise<Map<string, StoredTrace>> {
  const rows = await keys.find(hashes);
  const traces = rows.length > 0 ? await decodeTraces(store, await ledger.traces(rows), isWanted) : [];
  return new Map(traces.map((trace) => [trace.traceId, trace]));
}

/** A trace that comes whole in one block is seldom needed again, so its facts are not stored until it is. */
function soleBlockOf(facts: readonly Fact[]): number {
  const { block } = facts[0] as Fact;
  let rooted = false;
  for (const fact of facts) {
    if (fact.block !== block) return 0;
    rooted ||= fact.parentId.length === 0;
  }
  return rooted ? block : 0;
}

export async function putTraces({ store, ledger, bytes }: Cycle, traces: StoredTrace[]): Promise<void> {
  if (traces.length === 0) return;
  await store.strings.using(({ internString }) => {
    const numberOf = (shape: Shape): number => {
      const stringIds = cachedShapeIds(shape, internString);
      stringIds.whole ||= internString("shape", shape.text);
      return stringIds.whole;
    };
    bytes.length = 0;
    for (const trace of traces) writeTrace(bytes, trace, numberOf);
  });
  await ledger.putTraces(bytes.take());
}

interface Destinations {
  touched: Touched;
  /** If it is given, it takes from `touched` every operation but those that have one trace so far, which came whole. */
  later: Touched | undefined;
  assembled: AssembledTraces;
}

/**
 * A trace that will soon be needed again is not left in its block.
 * Only a store of one partition leaves any, and there a reference is a row.
 */
function sortOut(changed: StoredTrace[], { touched, assembled }: Destinations, later: Touched): void {
  const isAlone = ({ key }: TraceShare): boolean => {
    const hash = operationHash(key);
    return touched.get(hash, key.text)?.traces.length === 1 && !later.get(hash, key.text);
  };
  const whole = new Set<number | undefined>();
  for (const trace of changed) {
    if (trace.leftIn && assembled.get(trace.row)?.shares.every(isAlone)) whole.add(trace.row);
    else trace.leftIn = 0;
  }
  for (const news of touched.takeOut(({ traces }) => !whole.has(traces[0])).values) touch(later, news);
}

/**
 * Adds spans and letters to their traces, and touches every operation that had or has a share in a trace that changed.
 * Gives the letters that those traces now have to send.
 */
export async function updateTraces(
  cycle: Cycle,
  arrivals: Arrivals,
  delivered: LinkMessage[],
  destinations: Destinations,
): Promise<LinkMessage[]> {
  const { touched, later, assembled } = destinations;
  const { store, ledger, progress, largeGroups } = cycle;
  const linkMessagesByRecipient = groupBy(delivered, ({ to }) => to);
  for (const traceId of linkMessagesByRecipient.keys()) arrivals.offer(traceHash(traceId), traceId, EMPTY_LIST);
  const { hashes, texts, values } = arrivals;
  const stored = await storedTraces(
    cycle,
    (traceId) => arrivals.get(traceHash(traceId), traceId) !== undefined,
    hashes,
  );
  const changed: StoredTrace[] = [];
  const written: LinkMessage[] = [];

  for (let at = 0; at < values.length; at++) {
    const traceId = texts[at] as string;
    const before = stored.size > 0 ? stored.get(traceId) : undefined;
    const held = before?.facts ?? EMPTY_LIST;
    const heldLinkMessages = before?.linkMessages ?? EMPTY_LIST;
    let facts = mergeFacts(held, values[at] as Fact[], cycle.arrivals.resent);
    const linkMessages = mergeLinkMessages(
      heldLinkMessages,
      (linkMessagesByRecipient.size > 0 && linkMessagesByRecipient.get(traceId)) || EMPTY_LIST,
    );
    cycle.effort.reread += held.length;
    if (facts && facts.length > MAX_SPANS) {
      progress.setAside += facts.length - held.length;
      facts = undefined;
    }
    if (!facts && !linkMessages) continue;

    // An accountant of another partition could not store the facts that it found it needed.
    const leftIn = before || linkMessages || store.partitions.length > 1 ? 0 : soleBlockOf(facts as Fact[]);
    const row = before?.row ?? ++progress.row;
    const trace = { row, traceId, leftIn, facts: facts ?? held, linkMessages: linkMessages ?? heldLinkMessages };
    let assembly: Assembly;
    try {
      assembly = assemble(trace);
    } catch (error) {
      setAside(cycle, trace.facts.length - held.length, `trace ${traceId}`, error);
      continue;
    }
    progress.spans += trace.facts.length - held.length;
    if (!before) cycle.keys.add(hashes[at] as number, row);
    changed.push(trace);
    largeGroups.met(hashes[at] as number, traceId, trace.facts.length);

    const reference = traceReference(row, cycle.partition, store.partitions.length);
    const { shares, linkMessages: sending } = assembly;
    const earlier = before && assemble(before);
    assembled.set(reference, assembly);
    for (const { key } of shares) {
      touch((!leftIn && later) || touched, { key, traces: [reference], resolution: undefined });
      if (largeGroups.has(key.text)) trace.leftIn = 0;
    }
    for (const { key } of earlier?.shares ?? EMPTY_LIST)
      if (!assembly.shareOf(key)) touch(touched, { key, traces: [], resolution: undefined });
    for (const linkMessage of corrections(earlier?.linkMessages ?? EMPTY_LIST, sending)) written.push(linkMessage);
  }

  if (later) sortOut(changed, destinations, later);
  await putTraces(cycle, changed);
  await cycle.keys.file(ledger, progress);
  return written;
}
