import { groupBy } from "../../lib/collections";
import { type Assembly, assemble, type Share } from "../../lib/ledger/assemble";
import { type Fact, mergeFacts } from "../../lib/ledger/fact";
import { NONE } from "../../lib/ledger/few";
import { corrections, type Letter, mergeLetters } from "../../lib/ledger/letters";
import { MAX_SPANS } from "../../lib/ledger/rules";
import { type Shape, termsOf } from "../../lib/ledger/shape";
import { type StoredTrace, writeTrace } from "../../lib/store/codec/facts";
import { operationHash, traceHash, traceReference } from "../../lib/store/keys";
import { tracesOf } from "../../lib/store/traces";
import type { Arrivals } from "./arrivals";
import type { Assembled } from "./assembled";
import { setAside } from "./set-aside";
import { type Touched, type Turn, touch } from "./turn";

export async function storedTraces(
  { store, ledger, keys }: Turn,
  isWanted: (traceId: string) => boolean,
  hashes: number[],
): Promise<Map<string, StoredTrace>> {
  const rows = await keys.find(hashes);
  const traces = rows.length > 0 ? await tracesOf(store, await ledger.traces(rows), isWanted) : [];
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

export async function putTraces({ store, ledger, bytes }: Turn, traces: StoredTrace[]): Promise<void> {
  if (traces.length === 0) return;
  await store.terms.using(({ termOf }) => {
    const numberOf = (shape: Shape): number => {
      const terms = termsOf(shape, termOf);
      terms.whole ||= termOf("shape", shape.text);
      return terms.whole;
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
  assembled: Assembled;
}

/**
 * A trace that will soon be needed again is not left in its block.
 * Only a store of one partition leaves any, and there a reference is a row.
 */
function sortOut(changed: StoredTrace[], { touched, assembled }: Destinations, later: Touched): void {
  const isAlone = ({ key }: Share): boolean => {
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
  turn: Turn,
  arrivals: Arrivals,
  delivered: Letter[],
  destinations: Destinations,
): Promise<Letter[]> {
  const { touched, later, assembled } = destinations;
  const { store, ledger, progress, giants } = turn;
  const mail = groupBy(delivered, ({ to }) => to);
  for (const traceId of mail.keys()) arrivals.offer(traceHash(traceId), traceId, NONE);
  const { hashes, texts, values } = arrivals;
  const stored = await storedTraces(turn, (traceId) => arrivals.get(traceHash(traceId), traceId) !== undefined, hashes);
  const changed: StoredTrace[] = [];
  const written: Letter[] = [];

  for (let at = 0; at < values.length; at++) {
    const traceId = texts[at] as string;
    const before = stored.size > 0 ? stored.get(traceId) : undefined;
    const held = before?.facts ?? NONE;
    const heldLetters = before?.letters ?? NONE;
    let facts = mergeFacts(held, values[at] as Fact[], turn.arrivals.resent);
    const letters = mergeLetters(heldLetters, (mail.size > 0 && mail.get(traceId)) || NONE);
    turn.effort.reread += held.length;
    if (facts && facts.length > MAX_SPANS) {
      progress.setAside += facts.length - held.length;
      facts = undefined;
    }
    if (!facts && !letters) continue;

    // An accountant of another partition could not store the facts that it found it needed.
    const leftIn = before || letters || store.partitions.length > 1 ? 0 : soleBlockOf(facts as Fact[]);
    const row = before?.row ?? ++progress.row;
    const trace = { row, traceId, leftIn, facts: facts ?? held, letters: letters ?? heldLetters };
    let assembly: Assembly;
    try {
      assembly = assemble(trace);
    } catch (error) {
      setAside(turn, trace.facts.length - held.length, `trace ${traceId}`, error);
      continue;
    }
    progress.spans += trace.facts.length - held.length;
    if (!before) turn.keys.add(hashes[at] as number, row);
    changed.push(trace);
    giants.met(hashes[at] as number, traceId, trace.facts.length);

    const reference = traceReference(row, turn.partition, store.partitions.length);
    const { shares, letters: sending } = assembly;
    const earlier = before && assemble(before);
    assembled.set(reference, assembly);
    for (const { key } of shares) {
      touch((!leftIn && later) || touched, { key, traces: [reference], resolution: undefined });
      if (giants.has(key.text)) trace.leftIn = 0;
    }
    for (const { key } of earlier?.shares ?? NONE)
      if (!assembly.shareOf(key)) touch(touched, { key, traces: [], resolution: undefined });
    for (const letter of corrections(earlier?.letters ?? NONE, sending)) written.push(letter);
  }

  if (later) sortOut(changed, destinations, later);
  await putTraces(turn, changed);
  await turn.keys.file(ledger, progress);
  return written;
}
