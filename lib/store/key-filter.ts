// A split-block Bloom filter: a key sets one bit in each word of one 32-byte block, so a probe is one cache miss.
// With 16 keys to a block, about one probe in 800 is a false hit.

const KEYS_PER_BLOCK = 16;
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

export type KeyFilter = Int32Array;

/** A copy, as stored bytes may not be aligned. */
export const filterIn = (bytes: Buffer): KeyFilter => new Int32Array(new Uint8Array(bytes).buffer);

const blockOf = (filter: KeyFilter, hash: number): number => ((hash * filter.length) / 2 ** 32) & -WORDS;
const bitOf = (hash: number, word: number): number => 1 << (Math.imul(hash, SALTS[word] as number) >>> 27);

export const filterFor = (keys: number): KeyFilter => new Int32Array(WORDS * Math.ceil(keys / KEYS_PER_BLOCK));

export function include(filter: KeyFilter, hashes: number[]): void {
  // The first word alone brings each block from memory, in a loop short enough that many are waited for at once.
  for (let at = 0; at < hashes.length; at++)
    (filter[blockOf(filter, hashes[at] as number)] as number) |= bitOf(hashes[at] as number, 0);
  for (let at = 0; at < hashes.length; at++) {
    const hash = hashes[at] as number;
    const block = blockOf(filter, hash);
    for (let word = 1; word < WORDS; word++) (filter[block + word] as number) |= bitOf(hash, word);
  }
}

let passed = new Uint32Array(4096);

/** Those that it may hold. They are sifted a word at a time, with no branch for the processor to mispredict. */
export function likelyIn(filter: KeyFilter, hashes: number[]): number[] {
  if (passed.length < hashes.length) passed = new Uint32Array(2 * hashes.length);
  const left = passed;
  left.set(hashes);
  let count = hashes.length;
  for (let word = 0; word < WORDS; word++) {
    const salt = SALTS[word] as number;
    const before = count;
    count = 0;
    for (let at = 0; at < before; at++) {
      const hash = left[at] as number;
      left[count] = hash;
      count += ((filter[blockOf(filter, hash) + word] as number) >>> (Math.imul(hash, salt) >>> 27)) & 1;
    }
  }
  return count > 0 ? Array.from(left.subarray(0, count)) : [];
}
