import { assemble } from "../../lib/ledger/assembly/assemble";
import { readHead, type StoredTrace } from "../../lib/store/codec/facts";
import { mapRows } from "../../lib/store/codec/rows";
import { fill, loadTraces } from "../../lib/store/traces";
import type { AssembledTraces } from "./assembled";
import type { Cycle } from "./cycle";
import { putTraces } from "./update-traces";

// Only a store of one partition leaves facts in blocks, and there a reference is a row.

const TRACES_TOGETHER = 1024;

const storeFacts = (cycle: Cycle, traces: StoredTrace[]): Promise<void> =>
  putTraces(
    cycle,
    traces.map((trace) => ({ ...trace, leftIn: 0 })),
  );

/** Stores the facts of those that were left in their blocks, reading each block once however they are then needed. */
export async function storeFactsFromBlocks(cycle: Cycle, references: number[]): Promise<void> {
  if (cycle.store.partitions.length > 1) return;
  const left: StoredTrace[] = [];
  for (const rows = references.toSorted((a, b) => a - b); rows.length > 0; )
    left.push(
      ...mapRows(await cycle.ledger.traces(rows.splice(-TRACES_TOGETHER)), readHead).filter(({ leftIn }) => leftIn),
    );
  left.sort((a, b) => a.leftIn - b.leftIn);
  while (left.length > 0) {
    const some = left.splice(-TRACES_TOGETHER);
    await fill(cycle.store, some);
    await storeFacts(cycle, some);
  }
}

export async function assembleMissing(cycle: Cycle, references: number[], assembled: AssembledTraces): Promise<void> {
  const { store, partition, ledger, effort } = cycle;
  const missing = new Set(references.filter((reference) => !assembled.get(reference)));
  const traces = await loadTraces(store, missing, { partition, reader: ledger });
  for (const [reference, trace] of traces) {
    assembled.set(reference, assemble(trace));
    if (trace.row <= effort.lastRow || reference % store.partitions.length !== partition)
      effort.reread += trace.facts.length;
  }
  await storeFacts(
    cycle,
    [...traces.values()].filter(({ leftIn }) => leftIn),
  );
}
