import { unpackId } from "../../lib/spans/unpacker";
import { claimStore, openStore } from "../../lib/store/open";
import { decodeTraces } from "../../lib/store/tables/read-traces";

/** Returns the id of every span that a store's ledger counts, once for each time that the span is counted. */
export async function readCountedSpanIds(where) {
  const place = await claimStore(where);
  const store = await openStore(await place.prepare());
  const rows = await Promise.all(
    store.partitions.map((partition) =>
      partition.readTables(async (reader) =>
        reader.readTraces(Array.from({ length: (await reader.progress()).row + 1 }, (_, row) => row)),
      ),
    ),
  );
  const traces = await decodeTraces(store, Buffer.concat(rows));
  await store.close();
  await place.release();
  return traces.flatMap(({ facts }) => facts.map(({ spanId }) => unpackId(spanId))).sort();
}
