import { groupBy } from "../../lib/collections";
import { assemble } from "../../lib/ledger/assemble";
import { type Fact, mergeFacts } from "../../lib/ledger/fact";
import { corrections, type Letter, mergeLetters } from "../../lib/ledger/letters";
import { MAX_SPANS } from "../../lib/ledger/rules";
import { type StoredTrace, writeTrace } from "../../lib/store/codec/facts";
import { traceHash, traceReference } from "../../lib/store/keys";
import { tracesOf } from "../../lib/store/traces";
import { setAside } from "./set-aside";
import { type Assembled, type Touched, type Turn, touch } from "./turn";

const NONE: never[] = [];

export async function storedTraces(
  { store, ledger, keys }: Turn,
  wanted: { has(traceId: string): boolean },
  hashes: number[],
): Promise<Map<string, StoredTrace>> {
  const rows = await keys.find(ledger, hashes);
  const traces = rows.length > 0 ? await tracesOf(store, await ledger.traces(rows), wanted) : [];
  return new Map(traces.map((trace) => [trace.traceId, trace]));
}

/** A trace that comes whole in one block is seldom needed again, so its facts are not stored until it is. */
function soleBlockOf(facts: readonly Fact[]): number {
  const block = facts[0]?.block ?? 0;
  return facts.every((fact) => fact.block === block) && facts.some(({ parentId }) => parentId === "") ? block : 0;
}

export async function putTraces({ store, ledger, bytes }: Turn, traces: StoredTrace[]): Promise<void> {
  if (traces.length === 0) return;
  await store.terms.using(({ termOf }) => {
    bytes.length = 0;
    for (const trace of traces) writeTrace(bytes, trace, termOf);
  });
  await ledger.putTraces(bytes.take());
}

/**
 * Adds spans and letters to their traces, and touches every operation that had or has a share in a trace that changed.
 * Gives the letters that those traces now have to send.
 */
export async function updateTraces(
  turn: Turn,
  arrivals: Map<string, Fact[]>,
  delivered: Letter[],
  touched: Touched,
  assembled: Assembled,
): Promise<Letter[]> {
  const { store, ledger, progress } = turn;
  const mail = groupBy(delivered, ({ to }) => to);
  for (const traceId of mail.keys()) if (!arrivals.has(traceId)) arrivals.set(traceId, NONE);
  const hashes = Array.from(arrivals.keys(), traceHash);
  const stored = await storedTraces(turn, arrivals, hashes);
  const changed: StoredTrace[] = [];

  const written: Letter[] = [];

  let at = 0;
  for (const [traceId, arrived] of arrivals) {
    const hash = hashes[at++] as number;
    const before = stored.get(traceId);
    const { facts: held = NONE, letters: heldLetters = NONE } = before ?? {};
    let facts = mergeFacts(held, arrived, turn.arrivals.resent);
    const letters = mergeLetters(heldLetters, mail.get(traceId) ?? NONE);
    turn.reread += held.length;
    if (facts && facts.length > MAX_SPANS) {
      progress.setAside += facts.length - held.length;
      facts = undefined;
    }
    if (!facts && !letters) continue;

    // An accountant of another partition could not store the facts that it found it needed.
    const leftIn = before || letters || store.partitions.length > 1 ? 0 : soleBlockOf(facts as Fact[]);
    const row = before?.row ?? ++progress.row;
    const trace = { row, traceId, leftIn, facts: facts ?? held, letters: letters ?? heldLetters };
    let assembly: ReturnType<typeof assemble>;
    try {
      assembly = assemble(trace);
    } catch (error) {
      setAside(turn, trace.facts.length - held.length, `trace ${traceId}`, error);
      continue;
    }
    progress.spans += trace.facts.length - held.length;
    if (!before) turn.keys.add(hash, row);
    changed.push(trace);

    const reference = traceReference(row, turn.partition, store.partitions.length);
    const { shares, letters: sending } = assembly;
    const earlier = before && assemble(before);
    assembled.set(reference, shares);
    for (const { key } of shares.values()) touch(touched, { key, traces: [reference], resolution: undefined });
    for (const { key } of earlier?.shares.values() ?? NONE)
      if (!shares.has(key.text)) touch(touched, { key, traces: [], resolution: undefined });
    for (const letter of corrections(earlier?.letters ?? NONE, sending)) written.push(letter);
  }

  await putTraces(turn, changed);
  await turn.keys.file(ledger, progress);
  return written;
}
