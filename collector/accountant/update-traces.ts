import { groupBy } from "../../lib/collections";
import { assemble } from "../../lib/ledger/assemble";
import { type Fact, mergeFacts } from "../../lib/ledger/fact";
import { corrections, type Letter, mergeLetters } from "../../lib/ledger/letters";
import { MAX_SPANS } from "../../lib/ledger/rules";
import { encodeTrace, type StoredTrace } from "../../lib/store/codec/facts";
import { traceHash, traceReference } from "../../lib/store/keys";
import { tracesOf } from "../../lib/store/traces";
import { setAside } from "./set-aside";
import { type Assembled, type Touched, type Turn, touch } from "./turn";

export interface Held {
  row: number;
  trace: StoredTrace;
}

const NONE: never[] = [];

export async function storedTraces({ store, ledger, keys }: Turn, hashes: number[]): Promise<Map<string, Held>> {
  const rows = await ledger.traces(await keys.find(ledger, hashes));
  const traces = await tracesOf(store, rows);
  return new Map(traces.map((trace, at) => [trace.traceId, { row: rows[at]?.row as number, trace }]));
}

/** A trace that comes whole in one block is seldom needed again, so its facts are not stored until it is. */
function soleBlockOf(facts: readonly Fact[]): number {
  const block = facts[0]?.block ?? 0;
  return facts.every((fact) => fact.block === block) && facts.some(({ parentId }) => parentId === "") ? block : 0;
}

export async function putTraces({ store, ledger, bytes }: Turn, traces: Held[]): Promise<void> {
  await ledger.putTraces(
    await store.terms.using(({ termOf }) =>
      traces.map(({ row, trace }) => ({ row, facts: encodeTrace(bytes, trace, termOf) })),
    ),
  );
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
  const stored = await storedTraces(turn, hashes);
  const changed: Held[] = [];
  const newKeys: [number, number][] = [];
  const written: Letter[] = [];

  let at = 0;
  for (const [traceId, arrived] of arrivals) {
    const hash = hashes[at++] as number;
    const before = stored.get(traceId);
    const { facts: held = NONE, letters: heldLetters = NONE } = before?.trace ?? {};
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
    const trace = { traceId, leftIn, facts: facts ?? held, letters: letters ?? heldLetters };
    let assembly: ReturnType<typeof assemble>;
    try {
      assembly = assemble(trace);
    } catch (error) {
      setAside(turn, trace.facts.length - held.length, `trace ${traceId}`, error);
      continue;
    }
    progress.spans += trace.facts.length - held.length;
    const row = before?.row ?? ++progress.row;
    if (!before) newKeys.push([hash, row]);
    changed.push({ row, trace });

    const reference = traceReference(row, turn.partition, store.partitions.length);
    const { shares, letters: sending } = assembly;
    const earlier = before && assemble(before.trace);
    assembled.set(reference, shares);
    for (const { key } of shares.values()) touch(touched, { key, traces: [reference], resolution: undefined });
    for (const { key } of earlier?.shares.values() ?? NONE)
      if (!shares.has(key.text)) touch(touched, { key, traces: [], resolution: undefined });
    for (const letter of corrections(earlier?.letters ?? NONE, sending)) written.push(letter);
  }

  await putTraces(turn, changed);
  await turn.keys.file(ledger, progress, newKeys);
  return written;
}
