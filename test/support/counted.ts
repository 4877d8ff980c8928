import { unpackedId } from "../../lib/spans/unpacker";
import { claim, openStore } from "../../lib/store/place";
import { tracesOf } from "../../lib/store/traces";

/** The id of every span that a store's ledger counts, as often as it counts it. */
export async function countedIn(where) {
  const place = await claim(where);
  const store = await openStore(await place.prepare());
  const rows = await Promise.all(
    store.partitions.map((partition) =>
      partition.read(async (reader) =>
        reader.traces(Array.from({ length: (await reader.progress()).row + 1 }, (_, row) => row)),
      ),
    ),
  );
  const traces = await tracesOf(store, Buffer.concat(rows));
  await store.close();
  await place.release();
  return traces.flatMap(({ facts }) => facts.map(({ spanId }) => unpackedId(spanId))).sort();
}
