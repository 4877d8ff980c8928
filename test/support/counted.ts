import { unpackId } from "../../lib/spans/unpacker";
import { claimStore, openStore } from "../../lib/store/open";
import { decodeTraces } from "../../lib/store/traces";

/** The id of every span that a store's ledger counts, as often as it counts it. */
export async function countedIn(where) {
  const place = await claimStore(where);
  const store = await openStore(await place.prepare());
  const rows = await Promise.all(
    store.partitions.map((partition) =>
      partition.read(async (reader) =>
        reader.traces(Array.from({ length: (await reader.progress()).row + 1 }, (_, row) => row)),
      ),
    ),
  );
  const traces = await decodeTraces(store, Buffer.concat(rows));
  await store.close();
  await place.release();
  return traces.flatMap(({ facts }) => facts.map(({ spanId }) => unpackId(spanId))).sort();
}
