// A split-block Bloom filter: a key sets one bit in each word of one 32-byte block, so a probe is one cache miss.
// With 16 keys to a block, about one probe in 800 is a false hit.

const KEYS_PER_BLOCK = 16;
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

export type KeyFilter = Int32Array;

/** A copy, as stored bytes may not be aligned. */
export const filterIn = (bytes: Buffer): KeyFilter => new Int32Array(new Uint8Array(bytes).buffer);

const blockOf = (filter: KeyFilter, hash: number): number => ((hash * filter.length) / 2 ** 32) & -SALTS.length;
const bitOf = (hash: number, word: number): number => 1 << (Math.imul(hash, SALTS[word] as number) >>> 27);

export const filterFor = (keys: number): KeyFilter => new Int32Array(SALTS.length * Math.ceil(keys / KEYS_PER_BLOCK));

export function include(filter: KeyFilter, hash: number): void {
  const block = blockOf(filter, hash);
  for (let word = 0; word < SALTS.length; word++) (filter[block + word] as number) |= bitOf(hash, word);
}

export function mayHold(filter: KeyFilter, hash: number): boolean {
  const block = blockOf(filter, hash);
  // No early exit, which the processor would mispredict: this way many probes wait for memory at once.
  let missing = 0;
  for (let word = 0; word < SALTS.length; word++) missing |= ~(filter[block + word] as number) & bitOf(hash, word);
  return missing === 0;
}
