import { assemble } from "../../lib/ledger/assemble";
import { readHead, type StoredTrace } from "../../lib/store/codec/facts";
import { mapRows } from "../../lib/store/codec/rows";
import { fill, loadTraces } from "../../lib/store/traces";
import type { Assembled } from "./assembled";
import type { Turn } from "./turn";
import { putTraces } from "./update-traces";

// Only a store of one partition leaves facts in blocks, and there a reference is a row.

const TRACES_TOGETHER = 1024;

const storeFacts = (turn: Turn, traces: StoredTrace[]): Promise<void> =>
  putTraces(
    turn,
    traces.map((trace) => ({ ...trace, leftIn: 0 })),
  );

/** Stores the facts of those that were left in their blocks, reading each block once however they are then needed. */
export async function bringOutOfBlocks(turn: Turn, references: number[]): Promise<void> {
  if (turn.store.partitions.length > 1) return;
  const left: StoredTrace[] = [];
  for (const rows = references.toSorted((a, b) => a - b); rows.length > 0; )
    left.push(
      ...mapRows(await turn.ledger.traces(rows.splice(-TRACES_TOGETHER)), readHead).filter(({ leftIn }) => leftIn),
    );
  left.sort((a, b) => a.leftIn - b.leftIn);
  while (left.length > 0) {
    const some = left.splice(-TRACES_TOGETHER);
    await fill(turn.store, some);
    await storeFacts(turn, some);
  }
}

export async function assembleMissing(turn: Turn, references: number[], assembled: Assembled): Promise<void> {
  const { store, partition, ledger, effort } = turn;
  const missing = new Set(references.filter((reference) => !assembled.get(reference)));
  const traces = await loadTraces(store, missing, { partition, reader: ledger });
  for (const [reference, trace] of traces) {
    assembled.set(reference, assemble(trace));
    if (trace.row <= effort.lastRow || reference % store.partitions.length !== partition)
      effort.reread += trace.facts.length;
  }
  await storeFacts(
    turn,
    [...traces.values()].filter(({ leftIn }) => leftIn),
  );
}
