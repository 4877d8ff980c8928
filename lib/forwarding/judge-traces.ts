// Finds, for the traces that have new spans, the operations that matter and every other trace of those operations.
import { assemble } from "../ledger/assembly/assemble";
import type { Trace } from "../ledger/assembly/link-messages";
import type { SumTable } from "../ledger/measures/sum-table";
import { findOperationsByHash } from "../queries/operations/find";
import { operationHash } from "../store/hashes";
import type { Store } from "../store/store";
import { findTraces, loadTraces } from "../store/traces";
import { matters } from "./matters";

export interface JudgedTrace extends Trace {
  /** If the trace has a share in an operation that matters, this is the id of that operation's first trace. */
  firstTraceId: string | undefined;
}

const findStart = ({ facts }: Trace): number => facts.reduce((first, { start }) => Math.min(first, start), Infinity);

/** The result leaves out a trace that the ledger does not have. */
export async function judgeTraces(
  store: Store,
  traceIds: string[],
  usual: SumTable,
): Promise<Map<string, JudgedTrace>> {
  const judged = new Map<string, JudgedTrace>();
  const [hashes, traceByKey] = [new Set<number>(), new Map<string, Trace>()];
  for (const trace of await findTraces(store, traceIds)) {
    judged.set(trace.traceId, { ...trace, firstTraceId: undefined });
    for (const { key } of assemble(trace).shares) {
      hashes.add(operationHash(key));
      traceByKey.set(key.text, trace);
    }
  }
  const records = (await findOperationsByHash(store, [...hashes])).flatMap(({ record, account }) =>
    traceByKey.has(record.key.text) && matters(account, usual) ? record : [],
  );
  const several = await loadTraces(store, new Set(records.flatMap(({ traces }) => (traces.length > 1 ? traces : []))));
  for (const { key, traces: references } of records) {
    const traces =
      references.length > 1
        ? references.flatMap((each) => several.get(each) ?? [])
        : [traceByKey.get(key.text) as Trace];
    const [first] = traces
      .map((trace) => ({ id: trace.traceId, start: findStart(trace) }))
      .sort((a, b) => a.start - b.start);
    for (const trace of traces) judged.set(trace.traceId, { ...trace, firstTraceId: first?.id });
  }
  return judged;
}
