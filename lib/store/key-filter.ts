// A split-block Bloom filter: a key sets one bit in each word of one 32-byte block, so a probe is one cache miss.
// With 16 keys to a block, about one probe in 800 is a false hit. Each first word is touched in a loop by itself,
// which is short enough for the processor to wait for many blocks at once.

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

const blockOf = (filter: KeyFilter, hash: number): number => (Math.imul(hash >>> 16, filter.length >> 3) >>> 16) << 3;
const bitOf = (hash: number, word: number): number => 1 << (Math.imul(hash, SALTS[word] as number) >>> 27);

/** For up to a million keys. */
export const filterFor = (keys: number): KeyFilter => new Int32Array(WORDS * Math.ceil(keys / KEYS_PER_BLOCK));

export function include(filter: KeyFilter, hashes: Int32Array): void {
  for (let at = 0; at < hashes.length; at++)
    (filter[blockOf(filter, hashes[at] as number)] as number) |= bitOf(hashes[at] as number, 0);
  for (let at = 0; at < hashes.length; at++) {
    const hash = hashes[at] as number;
    const block = blockOf(filter, hash);
    for (let word = 1; word < WORDS; word++) (filter[block + word] as number) |= bitOf(hash, word);
  }
}

let firstWords = new Int32Array(4096);

/** Those that it may hold. */
export function likelyIn(filter: KeyFilter, hashes: Int32Array): number[] {
  if (firstWords.length < hashes.length) firstWords = new Int32Array(2 * hashes.length);
  const [firsts, likely]: [Int32Array, number[]] = [firstWords, []];
  for (let at = 0; at < hashes.length; at++) firsts[at] = filter[blockOf(filter, hashes[at] as number)] as number;
  for (let at = 0; at < hashes.length; at++) {
    const hash = hashes[at] as number;
    const block = blockOf(filter, hash);
    // Four words rule out all but one in fifty, and so the branch is seldom mispredicted.
    let missing =
      (bitOf(hash, 0) & ~(firsts[at] as number)) |
      (bitOf(hash, 1) & ~(filter[block + 1] as number)) |
      (bitOf(hash, 2) & ~(filter[block + 2] as number)) |
      (bitOf(hash, 3) & ~(filter[block + 3] as number));
    for (let word = 4; missing === 0 && word < WORDS; word++)
      missing = bitOf(hash, word) & ~(filter[block + word] as number);
    if (missing === 0) likely.push(hash >>> 0);
  }
  return likely;
}
