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
const placeOf = (hash: number, word: number): number => Math.imul(hash, SALTS[word] as number) >>> 27;
const bitOf = (hash: number, word: number): number => 1 << placeOf(hash, word);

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

/** Filters of one size. Each of their bits is a byte here, with a bit for each filter, so they are all asked at once. */
class Shelf {
  count = 0;
  readonly #bits: Uint8Array;
  readonly #fetched = new Uint8Array(AHEAD);

  constructor(
    readonly firstEpoch: number,
    readonly blocks: number,
  ) {
    this.#bits = new Uint8Array(32 * WORDS * blocks);
  }

  add(filter: Buffer): void {
    const bits = this.#bits;
    const own = 1 << this.count++;
    for (let word = 0; word < filter.length / 4; word++)
      for (let left = filter.readInt32LE(4 * word); left !== 0; left &= left - 1)
        (bits[32 * word + 31 - Math.clz32(left & -left)] as number) |= own;
  }

  ask(hashes: Int32Array, fromEpoch: number, likely: Likely[]): void {
    const wanted = -1 << Math.max(0, fromEpoch - this.firstEpoch);
    for (let from = 0; from < hashes.length; from += AHEAD) {
      const count = Math.min(AHEAD, hashes.length - from);
      // This loop is short enough for the processor to wait for several blocks together.
      for (let at = 0; at < count; at++) {
        const hash = hashes[from + at] as number;
        this.#fetched[at] =
          this.#having(hash, 0) & this.#having(hash, 1) & this.#having(hash, 2) & this.#having(hash, 3);
      }
      for (let at = 0; at < count; at++) {
        const hash = hashes[from + at] as number;
        let having = wanted & (this.#fetched[at] as number);
        for (let word = 4; having !== 0 && word < WORDS; word++) having &= this.#having(hash, word);
        for (let epoch = this.firstEpoch; having !== 0; having >>= 1, epoch++)
          if (having & 1) likely.push({ epoch, hash: hash >>> 0 });
      }
    }
  }

  #having(hash: number, word: number): number {
    return this.#bits[32 * (WORDS * blockOf(this.blocks, hash) + word) + placeOf(hash, word)] as number;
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
