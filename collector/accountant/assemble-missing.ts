import { assemble } from "../../lib/ledger/assembly/assemble";
import type { AssembledTraces } from "./assembled-traces";
import type { Cycle } from "./cycle";

/** Loads and assembles the referenced traces that `assembled` does not have yet. */
export async function assembleMissing(cycle: Cycle, references: number[], assembled: AssembledTraces): Promise<void> {
  const { store, partition, ledger, effort } = cycle;
  const missing = new Set(references.filter((reference) => !assembled.get(reference)));
  for (const [reference, trace] of await ledger.traces.load(missing)) {
    assembled.set(reference, assemble(trace));
    if (trace.row <= effort.lastRow || reference % store.partitions.length !== partition)
      effort.reread += trace.facts.length;
  }
}
