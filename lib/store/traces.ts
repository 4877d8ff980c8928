// Finds committed traces in any partition. These functions take the whole store, because reading a trace also needs
// the shared strings and sometimes the journal.

import { setImmediate } from "node:timers/promises";
import { packId, Unpacker } from "../spans/unpacker";
import { traceHash, traceReference } from "./hashes";
import { findRowsByHash } from "./id-index/key-pages";
import { findSpanPositions } from "./id-index/span-filters";
import { unpackBlock } from "./journal/blocks";
import type { JournalPartition } from "./journal/journal";
import type { Range } from "./ranges";
import type { Store } from "./store";
import type { StoredTrace } from "./stored";
import { decodeTraces, readReferencedTraces, splitReferences } from "./tables/read-traces";
import { withTables } from "./tables/tables";

/** A search of the journal lets other requests run after this many positions, each of which is about one span. */
const POSITIONS_PER_READ = 500_000;

/** Returns the traces that the ledger has with these ids, in no particular order. */
export async function findTraces(store: Store, traceIds: string[]): Promise<StoredTrace[]> {
  const hashes = traceIds.map(traceHash);
  const rows = await Promise.all(
    store.partitions.map((partition) =>
      withTables(partition).readTables(async (tables) => tables.readTraces(await findRowsByHash(tables, hashes))),
    ),
  );
  const wanted = new Set(traceIds);
  return decodeTraces(store, Buffer.concat(rows), (traceId) => wanted.has(traceId));
}

/** Returns the traces by reference; see `traceReference`. */
export const loadTraces = (store: Store, references: Iterable<number>): Promise<Map<number, StoredTrace>> =>
  readReferencedTraces(store, references);

/** Returns the references whose traces have not been removed. */
export async function findExistingTraces({ partitions }: Store, references: number[]): Promise<Set<number>> {
  const wanted = splitReferences(references, partitions.length);
  const existing = partitions.map(async (partition, index) => {
    const tables = withTables(partition).readLatestTables();
    const rows = await tables.findRowsInUse(wanted[index] as number[]);
    return Array.from(rows, (row) => traceReference(row, index, partitions.length));
  });
  return new Set((await Promise.all(existing)).flat());
}

async function searchBlocks(journal: JournalPartition, ranges: Range[], spanId: string): Promise<string | undefined> {
  const [spans, wanted] = [new Unpacker(), packId(spanId)];
  for (const { from, to: end } of ranges) {
    for (let to = end; to > from; to -= POSITIONS_PER_READ) {
      let traceId: string | undefined;
      const positions = { from: Math.max(from, to - POSITIONS_PER_READ), to };
      for (const block of await journal.holding(Buffer.from(spanId, "hex"), positions)) {
        spans.walk(unpackBlock(block), () => {
          if (spans.spanId === wanted) traceId = spans.traceId;
        });
        if (traceId) return traceId;
      }
      await setImmediate();
    }
  }
  return undefined;
}

/** Returns the id of a trace that has a span with this id. Both ids are hexadecimal. */
export async function findTraceIdBySpanId({ partitions }: Store, spanId: string): Promise<string | undefined> {
  for (const partition of partitions) {
    const end = (await partition.journal.end()) + 1;
    const ranges = await findSpanPositions(withTables(partition).readLatestTables(), packId(spanId), end);
    const traceId = await searchBlocks(partition.journal, ranges, spanId);
    if (traceId) return traceId;
  }
  return undefined;
}
