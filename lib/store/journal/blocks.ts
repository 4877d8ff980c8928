import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { BATCH_SIZE, BATCH_SPANS, type Batch, joinBatches, type Packed } from "../../spans/packed";
import type { NewBlock } from "./journal";

const BYTES_PER_WORK_UNIT = 2048;

/**
 * A block has one work unit for each span, or one for each 2 KiB if that is more. A limit on work units therefore also
 * limits memory.
 */
export function packBlock(batches: Batch[], receivedAt: number): NewBlock {
  const { dense, sparse, spans, size, from, to } = batches.length === 1 ? (batches[0] as Batch) : joinBatches(batches);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 0, [constants.BROTLI_PARAM_SIZE_HINT]: sparse.length };
  return {
    workUnits: Math.max(spans, Math.ceil(size / BYTES_PER_WORK_UNIT)),
    times: { from, to },
    receivedAt,
    dense,
    data: brotliCompressSync(sparse, { params }),
  };
}

/** Small batches are stored together, so that they compress well. */
export function packBlocks(batches: Batch[], receivedAt: number): NewBlock[] {
  const groups: { batches: Batch[]; spans: number; size: number }[] = [];
  for (const batch of batches) {
    const last = groups.at(-1);
    if (last && last.spans + batch.spans <= BATCH_SPANS && last.size + batch.size < BATCH_SIZE) {
      last.batches.push(batch);
      last.spans += batch.spans;
      last.size += batch.size;
    } else groups.push({ batches: [batch], spans: batch.spans, size: batch.size });
  }
  return groups.map((group) => packBlock(group.batches, receivedAt));
}

export const unpackBlock = ({ dense, data }: Pick<NewBlock, "dense" | "data">): Packed => ({
  dense,
  sparse: brotliDecompressSync(data, { chunkSize: 8 * data.length + 64 }),
});
