import { assemble } from "../../lib/ledger/assemble";
import { type Fact, mergeFacts } from "../../lib/ledger/fact";
import { MAX_SPANS } from "../../lib/ledger/rules";
import { decodeFacts, encodeFacts } from "../../lib/store/codec/facts";
import { traceHash, traceReference } from "../../lib/store/keys";
import { type Assembled, type Touched, type Turn, touch } from "./turn";

interface Trace {
  row: number;
  facts: Fact[];
}

async function storedTraces({ store, writer, keys }: Turn, hashes: number[]): Promise<Map<string, Trace>> {
  const rows = await writer.traces(await keys.find(writer, hashes));
  const traces = await store.terms.using(({ shapeOf }) =>
    rows.map(({ row, facts }) => ({ row, facts: decodeFacts(facts, shapeOf) })),
  );
  return new Map(traces.map((trace) => [(trace.facts[0] as Fact).traceId, trace]));
}

/** Adds spans to their traces, and touches every operation that had or has a share in a trace that changed. */
export async function updateTraces(turn: Turn, arrivals: Map<string, Fact[]>, touched: Touched): Promise<Assembled> {
  const { store, writer, progress } = turn;
  const hashes = Array.from(arrivals.keys(), traceHash);
  const stored = await storedTraces(turn, hashes);
  const assembled: Assembled = new Map();
  const changed: Trace[] = [];
  const newKeys: [number, number][] = [];

  let at = 0;
  for (const [traceId, arrived] of arrivals) {
    const hash = hashes[at++] as number;
    const before = stored.get(traceId);
    const held = before?.facts ?? [];
    const facts = mergeFacts(held, arrived);
    turn.reread += held.length;
    if (!facts) continue;
    if (facts.length > MAX_SPANS) {
      progress.setAside += facts.length - held.length;
      continue;
    }
    progress.spans += facts.length - held.length;
    const row = before?.row ?? ++progress.row;
    if (!before) newKeys.push([hash, row]);
    changed.push({ row, facts });

    const reference = traceReference(row, turn.partition, store.partitions.length);
    const shares = assemble(facts);
    assembled.set(reference, shares);
    for (const { key } of shares.values()) touch(touched, { key, traces: [reference], resolution: undefined });
    if (!before) continue;
    for (const { key } of assemble(held).values())
      if (!shares.has(key.text)) touch(touched, { key, traces: [], resolution: undefined });
  }

  await writer.putTraces(
    await store.terms.using(({ termOf }) =>
      changed.map(({ row, facts }) => ({ row, facts: encodeFacts(turn.bytes, facts, termOf) })),
    ),
  );
  await turn.keys.file(writer, progress, newKeys);
  return assembled;
}
