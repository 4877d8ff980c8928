import type { Trace } from "../ledger/letters";
import { decodeTrace } from "./codec/facts";
import { traceReference } from "./keys";
import type { PartitionReader, Store } from "./store";

/** Each referenced trace. `open` is a partition that the caller is already reading or writing. */
export async function loadTraces(
  { partitions, terms }: Store,
  references: Iterable<number>,
  open?: { partition: number; reader: PartitionReader },
): Promise<Map<number, Trace>> {
  const wanted = partitions.map((): number[] => []);
  for (const reference of references)
    wanted[reference % partitions.length]?.push(Math.floor(reference / partitions.length));

  const traces = new Map<number, Trace>();
  for (const [index, partition] of partitions.entries()) {
    const rows = wanted[index] as number[];
    if (rows.length === 0) continue;
    const stored = await (open?.partition === index
      ? open.reader.traces(rows)
      : partition.read((reader) => reader.traces(rows)));
    const decoded = await terms.using(({ shapeOf }) => stored.map(({ facts }) => decodeTrace(facts, shapeOf)));
    stored.forEach(({ row }, at) => {
      traces.set(traceReference(row, index, partitions.length), decoded[at] as Trace);
    });
  }
  return traces;
}
