// A split-block Bloom filter: a key sets one bit in each word of one 32-byte block. With 12 keys to a block, about
// one probe in 3,000 is a false hit.

import type { PartitionReader } from "./store";

const KEYS_PER_BLOCK = 12;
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

/** This many filters share a shelf. */
const SHELF = 8;
/** How many hashes' blocks are sent for at once. */
const AHEAD = 32;

const blockOf = (blocks: number, hash: number): number => Math.imul(hash >>> 16, blocks) >>> 16;
const bitOf = (hash: number, word: number): number => 1 << (Math.imul(hash, SALTS[word] as number) >>> 27);

/** It is made several times quicker if the hashes are nearly in order. */
export function filterOf(hashes: Int32Array, keysPerBlock = KEYS_PER_BLOCK): Buffer {
  const blocks = Math.min(2 ** 16, Math.ceil(hashes.length / keysPerBlock));
  const filter = new Int32Array(WORDS * blocks);
  for (let at = 0; at < hashes.length; at++) {
    const hash = hashes[at] as number;
    const first = WORDS * blockOf(blocks, hash);
    for (let word = 0; word < WORDS; word++) (filter[first + word] as number) |= bitOf(hash, word);
  }
  return Buffer.from(filter.buffer);
}

export function mayHold(filter: Buffer, hash: number): boolean {
  const first = WORDS * blockOf(filter.length / (4 * WORDS), hash);
  return SALTS.every((_, word) => filter.readInt32LE(4 * (first + word)) & bitOf(hash, word));
}

/** Filters of one size, with the same word of each side by side, so that asking them all waits for memory only once. */
class Shelf {
  count = 0;
  readonly #words: Int32Array;
  readonly #fetched = new Int32Array(AHEAD);

  constructor(
    readonly firstEpoch: number,
    readonly blocks: number,
  ) {
    this.#words = new Int32Array(blocks * WORDS * SHELF);
  }

  add(filter: Buffer): void {
    const [words, view] = [this.#words, new DataView(filter.buffer, filter.byteOffset, filter.length)];
    for (let at = 0; at < filter.length / 4; at++) words[at * SHELF + this.count] = view.getInt32(4 * at, true);
    this.count++;
  }

  ask(hashes: Int32Array, fromEpoch: number, likely: Likely[]): void {
    const [words, blocks] = [this.#words, this.blocks];
    for (let from = 0; from < hashes.length; from += AHEAD) {
      const to = Math.min(hashes.length, from + AHEAD);
      // This loop is short enough for the processor to wait for all of its blocks together.
      for (let at = from; at < to; at++) {
        const first = WORDS * SHELF * blockOf(blocks, hashes[at] as number);
        this.#fetched[at - from] = (words[first] as number) ^ (words[first + 3 * SHELF] as number);
      }
      for (let at = from; at < to; at++) this.#askFor(hashes[at] as number, fromEpoch, likely);
    }
  }

  #askFor(hash: number, fromEpoch: number, likely: Likely[]): void {
    const words = this.#words;
    const first = WORDS * SHELF * blockOf(this.blocks, hash);
    const a = bitOf(hash, 0);
    const b = bitOf(hash, 1);
    const c = bitOf(hash, 2);
    const d = bitOf(hash, 3);
    for (let at = first + Math.max(0, fromEpoch - this.firstEpoch); at < first + this.count; at++) {
      // Four words rule out all but one in a hundred, and so the branch is seldom mispredicted.
      let missing =
        (a & ~(words[at] as number)) |
        (b & ~(words[at + SHELF] as number)) |
        (c & ~(words[at + 2 * SHELF] as number)) |
        (d & ~(words[at + 3 * SHELF] as number));
      for (let word = 4; missing === 0 && word < WORDS; word++)
        missing = bitOf(hash, word) & ~(words[at + word * SHELF] as number);
      if (missing === 0) likely.push({ epoch: this.firstEpoch + at - first, hash: hash >>> 0 });
    }
  }
}

/** An epoch may have this hash. */
export interface Likely {
  epoch: number;
  hash: number;
}

/** The filters of a run of epochs. */
export class Filters {
  #shelves: Shelf[] = [];
  #endEpoch: number;

  constructor(public firstEpoch: number) {
    this.#endEpoch = firstEpoch;
  }

  static async load(reader: Pick<PartitionReader, "progress" | "keyFilter">): Promise<Filters> {
    const { firstEpoch, epoch: end } = await reader.progress();
    const filters = new Filters(firstEpoch);
    for (let epoch = firstEpoch; epoch < end; epoch++) filters.add(await reader.keyFilter(epoch));
    return filters;
  }

  get isEmpty(): boolean {
    return this.firstEpoch === this.#endEpoch;
  }

  add(filter: Buffer): void {
    const [blocks, last] = [filter.length / (4 * WORDS), this.#shelves.at(-1)];
    if (last?.blocks !== blocks || last.count === SHELF) this.#shelves.push(new Shelf(this.#endEpoch, blocks));
    this.#shelves.at(-1)?.add(filter);
    this.#endEpoch++;
  }

  dropFirst(): void {
    this.firstEpoch++;
    this.#shelves = this.#shelves.filter(({ firstEpoch, count }) => firstEpoch + count > this.firstEpoch);
  }

  ask(hashes: Int32Array): Likely[] {
    const likely: Likely[] = [];
    for (const shelf of this.#shelves) shelf.ask(hashes, this.firstEpoch, likely);
    return likely;
  }
}
