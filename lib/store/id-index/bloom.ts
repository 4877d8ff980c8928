// A split-block Bloom filter: a key sets one bit in each word of one 32-byte block.

const WORDS = 8;
const SALTS = Int32Array.of(
  0x47b6137b,
  0x44974d91,
  0x8824ad5b,
  0xa2b7289d,
  0x705495c7,
  0x2df1424b,
  0x9efc4947,
  0x5c6bfb31,
);

const toBlock = (blocks: number, hash: number): number => Math.imul(hash >>> 16, blocks) >>> 16;
const toBit = (hash: number, word: number): number => 1 << (Math.imul(hash, SALTS[word] as number) >>> 27);

export function buildBloomFilter(hashes: Int32Array, keysPerBlock: number): Buffer {
  const blocks = Math.min(2 ** 16, Math.ceil(hashes.length / keysPerBlock));
  const filter = new Int32Array(WORDS * blocks);
  for (let at = 0; at < hashes.length; at++) {
    const hash = hashes[at] as number;
    const first = WORDS * toBlock(blocks, hash);
    for (let word = 0; word < WORDS; word++) (filter[first + word] as number) |= toBit(hash, word);
  }
  return Buffer.from(filter.buffer);
}

export function mayHold(filter: Buffer, hash: number): boolean {
  const first = WORDS * toBlock(filter.length / (4 * WORDS), hash);
  return SALTS.every((_, word) => filter.readInt32LE(4 * (first + word)) & toBit(hash, word));
}
