// Turns the rows of traces into traces, reading the journal for the facts that are not stored in the ledger.

import { type Fact, mergeFacts } from "../../ledger/facts/fact";
import { readTrace } from "../codec/facts";
import { mapRows, type Rows } from "../codec/rows";
import { traceReference } from "../hashes";
import { unpackBlock } from "../journal/blocks";
import type { Block } from "../journal/journal";
import { readBlocksHolding } from "../journal/partitions";
import type { Store } from "../store";
import type { StoredTrace } from "../stored";
import { type TableReader, withTables } from "./tables";

function readFactsFromBlock(store: Store, block: Block, traces: StoredTrace[]): void {
  const found = new Map(traces.map(({ traceId }) => [traceId, [] as Fact[]]));
  try {
    store.facts.read(unpackBlock(block), block.position, {
      wants: (traceId) => found.has(traceId),
      take: (fact) => found.get(fact.traceId)?.push(fact),
      // A span that cannot be read was reported when the block was first accounted for, or has been damaged since.
      fail: () => {},
    });
  } catch (error) {
    console.error(`goodput: block ${block.position} of the journal is damaged:`, error);
  }
  for (const trace of traces) trace.facts = mergeFacts([], found.get(trace.traceId) as Fact[]) ?? [];
}

/** Fills in the facts of traces that have a `factsBlock`. */
export async function readFactsFromJournal(store: Store, traces: StoredTrace[]): Promise<void> {
  for await (const [block, own] of readBlocksHolding(store, traces, ({ factsBlock }) => factsBlock))
    readFactsFromBlock(store, block, own);
}

/** A row that was found by a hash may belong to another trace. `isWanted` leaves such a trace out. */
export async function decodeTraces(
  store: Store,
  rows: Rows,
  isWanted?: (traceId: string) => boolean,
): Promise<StoredTrace[]> {
  const all = await store.strings.using(({ lookUpShape }) => mapRows(rows, (reader) => readTrace(reader, lookUpShape)));
  const traces = isWanted ? all.filter(({ traceId }) => isWanted(traceId)) : all;
  await readFactsFromJournal(
    store,
    traces.filter(({ factsBlock }) => factsBlock),
  );
  return traces;
}

/** Returns, for each partition, the rows that these references point at. It reverses `traceReference`. */
export function splitReferences(references: Iterable<number>, partitions: number): number[][] {
  const rows = Array.from({ length: partitions }, (): number[] => []);
  for (const reference of references) rows[reference % partitions]?.push(Math.floor(reference / partitions));
  return rows;
}

/** Returns the traces by reference. `open` is a partition that the caller is writing, and is read through its tables. */
export async function readReferencedTraces(
  store: Store,
  references: Iterable<number>,
  open?: { partition: number; tables: Pick<TableReader, "readTraces"> },
): Promise<Map<number, StoredTrace>> {
  const { partitions } = store;
  const wanted = splitReferences(references, partitions.length);
  const traces = new Map<number, StoredTrace>();
  for (const [index, partition] of partitions.entries()) {
    const rows = wanted[index] as number[];
    if (rows.length === 0) continue;
    const tables = open?.partition === index ? open.tables : withTables(partition).readLatestTables();
    for (const trace of await decodeTraces(store, await tables.readTraces(rows)))
      traces.set(traceReference(trace.row, index, partitions.length), trace);
  }
  return traces;
}
