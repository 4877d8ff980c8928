import { hashOfSlot, slotOf } from "./keys";
import type { PartitionReader, PartitionWriter, Progress } from "./store";

// A split-block Bloom filter: a key sets one bit in each word of one 32-byte block, so a probe is one cache miss.
// With 250,000 keys, about one probe in 800 is a false hit.
const BLOCK_BITS = 14;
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
const newFilter = (): Int32Array => new Int32Array(SALTS.length << BLOCK_BITS);
const blockOf = (hash: number): number => (hash >>> (32 - BLOCK_BITS)) * SALTS.length;
const bitOf = (hash: number, word: number): number => 1 << (Math.imul(hash, SALTS[word] as number) >>> 27);

function mayHold(filter: Int32Array, hash: number): boolean {
  const block = blockOf(hash);
  for (let word = 0; word < SALTS.length; word++)
    if (!((filter[block + word] as number) & bitOf(hash, word))) return false;
  return true;
}

/** Finds rows by key hash. Nearly every key that was never seen is answered from memory. */
export class KeyIndex {
  #open = newFilter();
  #openKeys = 0;

  private constructor(
    private readonly closed: Int32Array[],
    private readonly epochKeys: number,
  ) {}

  static async load(reader: PartitionReader, epochKeys: number): Promise<KeyIndex> {
    const closed = (await reader.keyFilters()).map((bits) => new Int32Array(new Uint8Array(bits).buffer));
    const index = new KeyIndex(closed, epochKeys);
    const slots = await reader.slotsIn({ from: slotOf(closed.length, 0), to: slotOf(closed.length + 1, 0) });
    for (const slot of slots) index.#note(hashOfSlot(slot));
    return index;
  }

  /** Every row that may have one of these hashes. */
  async find(reader: PartitionReader, hashes: number[]): Promise<number[]> {
    const slots: number[] = [];
    [...this.closed, this.#open].forEach((filter, epoch) => {
      for (const hash of hashes) if (mayHold(filter, hash)) slots.push(slotOf(epoch, hash));
    });
    return slots.length ? [...new Set((await reader.rowsIn(slots)).map(([, row]) => row))] : [];
  }

  async file(writer: PartitionWriter, progress: Progress, keys: [hash: number, row: number][]): Promise<void> {
    for (const [hash] of keys) this.#note(hash);
    await writer.putKeys(keys.map(([hash, row]) => [slotOf(progress.epoch, hash), row]));
    if (this.#openKeys < this.epochKeys) return;
    await writer.putKeyFilter(progress.epoch++, Buffer.from(this.#open.buffer));
    this.closed.push(this.#open);
    this.#open = newFilter();
    this.#openKeys = 0;
  }

  #note(hash: number): void {
    const block = blockOf(hash);
    for (let word = 0; word < SALTS.length; word++)
      this.#open[block + word] = (this.#open[block + word] as number) | bitOf(hash, word);
    this.#openKeys++;
  }
}
