import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { Batch } from "../spans/intake";
import type { Block, NewBlock } from "./store";

/** Small requests are stored together, up to this size, so that they compress well. */
const BLOCK_BYTES = 256 * 1024;
const BYTES_PER_WEIGHT = 2048;

/** A block weighs one for each span, or for each 2 KiB if that is more, so that limits on weight bound memory too. */
function packBlock(batches: Batch[], receivedAt: number): NewBlock {
  // Protobuf messages that are joined end to end read as one.
  const bytes = batches.length === 1 ? (batches[0] as Batch).bytes : Buffer.concat(batches.map((batch) => batch.bytes));
  const spans = batches.reduce((sum, batch) => sum + batch.spans, 0);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 2, [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length };
  return {
    weight: Math.max(spans, Math.ceil(bytes.length / BYTES_PER_WEIGHT)),
    times: {
      from: batches.reduce((first, { from }) => Math.min(first, from), Infinity),
      to: batches.reduce((last, { to }) => Math.max(last, to), 0),
    },
    receivedAt,
    data: brotliCompressSync(bytes, { params, chunkSize: 64 * 1024 }),
  };
}

export function packBlocks(batches: Batch[], receivedAt: number): NewBlock[] {
  const groups: Batch[][] = [];
  let size = Infinity;
  for (const batch of batches) {
    size += batch.bytes.length;
    if (size <= BLOCK_BYTES) groups.at(-1)?.push(batch);
    else {
      groups.push([batch]);
      size = batch.bytes.length;
    }
  }
  return groups.map((group) => packBlock(group, receivedAt));
}

export const unpackBlock = ({ data }: Block): Buffer => brotliDecompressSync(data, { chunkSize: BLOCK_BYTES });
