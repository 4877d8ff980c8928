import type { Trace } from "../../ledger/assembly/link-messages";
import { cachedShapeIds, type Shape } from "../../ledger/facts/shape";
import { readTraceHead, writeTrace } from "../codec/facts";
import { encodeRemovals, mapRows } from "../codec/rows";
import type { TraceTransaction } from "../partition-transaction";
import type { StoredTrace } from "../stored";
import type { TransactionContext } from "./context";
import { decodeTraces, readFactsFromJournal, readReferencedTraces } from "./read-traces";

const TRACES_TOGETHER = 1024;

export class Traces implements TraceTransaction {
  constructor(private readonly context: TransactionContext) {}

  async find(hashes: number[], isWanted: (traceId: string) => boolean): Promise<Map<string, StoredTrace>> {
    const { store, tables, keys } = this.context;
    const rows = await keys.find(hashes);
    const traces = rows.length > 0 ? await decodeTraces(store, await tables.readTraces(rows), isWanted) : [];
    return new Map(traces.map((trace) => [trace.traceId, trace]));
  }

  async load(references: Iterable<number>): Promise<Map<number, StoredTrace>> {
    const traces = await readReferencedTraces(this.context.store, references, this.context);
    await this.#storeFacts([...traces.values()].filter(({ factsBlock }) => factsBlock));
    return traces;
  }

  async preload(references: number[]): Promise<void> {
    const { store, tables } = this.context;
    // Only a store with one partition leaves facts in the journal. In such a store, a reference is a row.
    if (store.partitions.length > 1) return;
    const inJournal: StoredTrace[] = [];
    for (const rows = references.toSorted((a, b) => a - b); rows.length > 0; ) {
      const heads = mapRows(await tables.readTraces(rows.splice(-TRACES_TOGETHER)), readTraceHead);
      inJournal.push(...heads.filter(({ factsBlock }) => factsBlock));
    }
    inJournal.sort((a, b) => a.factsBlock - b.factsBlock);
    while (inJournal.length > 0) {
      const batch = inJournal.splice(-TRACES_TOGETHER);
      await readFactsFromJournal(store, batch);
      await this.#storeFacts(batch);
    }
  }

  create(hash: number): number {
    const row = ++this.context.progress.row;
    this.context.keys.add(hash, row);
    return row;
  }

  async save(traces: StoredTrace[]): Promise<void> {
    if (traces.length === 0) return;
    const { store, tables, progress, keys, bytes } = this.context;
    await store.strings.using(({ internString }) => {
      const numberShape = (shape: Shape): number => {
        const stringIds = cachedShapeIds(shape, internString);
        stringIds.whole ||= internString("shape", shape.text);
        return stringIds.whole;
      };
      // `using` may run this function more than once.
      bytes.length = 0;
      for (const trace of traces) writeTrace(bytes, trace, numberShape);
    });
    await tables.putTraces(bytes.take());
    await keys.closeFullEpochs(tables, progress);
  }

  remove(rows: number[]): Promise<void> {
    return this.context.tables.putTraces(encodeRemovals(this.context.bytes, rows));
  }

  /** A piece is stored like a trace, but the id index has no key for it. */
  async savePieces(pieces: Trace[]): Promise<number[]> {
    const stored = pieces.map(
      ({ traceId, facts, linkMessages }): StoredTrace => ({
        row: ++this.context.progress.row,
        traceId,
        factsBlock: 0,
        facts,
        linkMessages,
      }),
    );
    await this.save(stored);
    return stored.map(({ row }) => row);
  }

  async takePieces(rows: number[]): Promise<Trace[]> {
    const { store, tables } = this.context;
    const pieces = await decodeTraces(store, await tables.readTraces(rows));
    await this.remove(rows);
    return pieces.sort((a, b) => a.row - b.row);
  }

  #storeFacts(traces: StoredTrace[]): Promise<void> {
    return this.save(traces.map((trace) => ({ ...trace, factsBlock: 0 })));
  }
}
