import { type Fact, mergeFacts } from "../ledger/facts/fact";
import { readTrace, type StoredTrace } from "./codec/facts";
import { mapRows, type Rows } from "./codec/rows";
import { traceReference } from "./id-index/hashes";
import { unpackBlock } from "./journal/blocks";
import type { Block } from "./journal/journal";
import { readBlocksHolding } from "./journal/partitions";
import type { PartitionReader } from "./partition";
import type { Store } from "./store";

/** Whatever cannot be read was reported when it was first met, or has been damaged since. */
function fillFrom({ facts: reader }: Store, block: Block, traces: StoredTrace[]): void {
  const found = new Map(traces.map(({ traceId }) => [traceId, [] as Fact[]]));
  try {
    reader.read(unpackBlock(block), block.position, {
      wants: (traceId) => found.has(traceId),
      take: (fact) => found.get(fact.traceId)?.push(fact),
      fail: () => {},
    });
  } catch (error) {
    console.error(`goodput: block ${block.position} of the journal is damaged:`, error);
  }
  for (const trace of traces) trace.facts = mergeFacts([], found.get(trace.traceId) as Fact[]) ?? [];
}

/** A row that was found by its hash may be another trace's, which is then not wanted. */
export async function decodeTraces(
  store: Store,
  rows: Rows,
  isWanted?: (traceId: string) => boolean,
): Promise<StoredTrace[]> {
  const all = await store.strings.using(({ lookUpShape: shapeOf }) =>
    mapRows(rows, (reader) => readTrace(reader, shapeOf)),
  );
  const traces = isWanted ? all.filter(({ traceId }) => isWanted(traceId)) : all;
  await fill(
    store,
    traces.filter(({ leftIn }) => leftIn),
  );
  return traces;
}

/** Reads the facts of traces that were left in their blocks. */
export async function fill(store: Store, traces: StoredTrace[]): Promise<void> {
  for await (const [block, own] of readBlocksHolding(store, traces, ({ leftIn }) => leftIn))
    fillFrom(store, block, own);
}

/** Each referenced trace. `open` is a partition that the caller is already reading or writing. */
export async function loadTraces(
  store: Store,
  references: Iterable<number>,
  open?: { partition: number; reader: Pick<PartitionReader, "traces"> },
): Promise<Map<number, StoredTrace>> {
  const { partitions } = store;
  const wanted = partitions.map((): number[] => []);
  for (const reference of references)
    wanted[reference % partitions.length]?.push(Math.floor(reference / partitions.length));

  const traces = new Map<number, StoredTrace>();
  for (const [index, partition] of partitions.entries()) {
    const rows = wanted[index] as number[];
    if (rows.length === 0) continue;
    const stored = await (open?.partition === index ? open.reader : partition.readLatest()).traces(rows);
    for (const trace of await decodeTraces(store, stored))
      traces.set(traceReference(trace.row, index, partitions.length), trace);
  }
  return traces;
}
