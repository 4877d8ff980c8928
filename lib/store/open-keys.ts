import { type Keys, roomForKeys } from "./key-pages";

/** A head's low bits are a link. Each key of its chain sets one of the rest, which rule out most hashes at once. */
const LINK_BITS = 20;
const LINK = 2 ** LINK_BITS - 1;
const AHEAD = 32;

const markOf = (hash: number): number => 1 << (LINK_BITS + (Math.imul(hash >>> 24, 32 - LINK_BITS) >>> 8));

/** The keys of the epoch that is being filled, of which there may be up to a million. */
export class OpenKeys {
  count = 0;
  readonly keys: Keys;
  /** Chains of keys with like hashes. A link is a key's place + 1. */
  readonly #heads: Int32Array;
  readonly #links: Int32Array;
  readonly #fetched = new Int32Array(AHEAD);

  constructor(readonly capacity: number) {
    this.keys = roomForKeys(capacity);
    this.#heads = new Int32Array(2 ** Math.floor(Math.log2(capacity)));
    this.#links = new Int32Array(capacity);
  }

  add(hash: number, row: number): void {
    const chain = this.#chainOf(hash);
    const head = this.#heads[chain] as number;
    this.keys.hashes[this.count] = hash;
    this.keys.rows[this.count] = row;
    this.#links[this.count] = head & LINK;
    this.#heads[chain] = (head & ~LINK) | markOf(hash) | ++this.count;
  }

  /** Adds to `rows` those that are filed under any of the hashes. */
  collect(hashes: Int32Array, rows: Set<number>): void {
    const [heads, fetched] = [this.#heads, this.#fetched];
    for (let from = 0; from < hashes.length; from += AHEAD) {
      const count = Math.min(AHEAD, hashes.length - from);
      // This loop is short enough for the processor to wait for all of its heads together.
      for (let at = 0; at < count; at++) fetched[at] = heads[this.#chainOf(hashes[from + at] as number)] as number;
      for (let at = 0; at < count; at++) {
        const hash = hashes[from + at] as number;
        if (!((fetched[at] as number) & markOf(hash))) continue;
        for (let link = (fetched[at] as number) & LINK; link > 0; link = this.#links[link - 1] as number)
          if (this.keys.hashes[link - 1] === hash) rows.add(this.keys.rows[link - 1] as number);
      }
    }
  }

  clear(): void {
    this.#heads.fill(0);
    this.count = 0;
  }

  #chainOf(hash: number): number {
    return (hash >>> 1) & (this.#heads.length - 1);
  }
}
