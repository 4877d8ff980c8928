import { allocateKeys, type Keys } from "./key-pages";

/**
 * The low bits of a chain's head are a link. Each key in the chain also sets one of the other bits, and those bits rule
 * out most hashes without a walk along the chain.
 */
const LINK_BITS = 20;
const LINK = 2 ** LINK_BITS - 1;

const toPresenceBit = (hash: number): number => 1 << (LINK_BITS + (Math.imul(hash >>> 24, 32 - LINK_BITS) >>> 8));

/**
 * A hash table of the keys of the epoch that is being filled, which may hold up to a million. The heads are read in
 * loops that are short enough for the processor to overlap many memory reads.
 */
export class OpenKeys {
  count = 0;
  readonly keys: Keys;
  /** Keys with similar hashes form a chain. A link is the index of a key plus 1, and 0 ends the chain. */
  readonly #heads: Int32Array;
  readonly #links: Int32Array;
  #linked = 0;

  constructor(readonly capacity: number) {
    this.keys = allocateKeys(capacity);
    this.#heads = new Int32Array(2 ** Math.floor(Math.log2(capacity)));
    this.#links = new Int32Array(capacity);
  }

  add(hash: number, row: number): void {
    this.keys.hashes[this.count] = hash;
    this.keys.rows[this.count++] = row;
  }

  /** Adds to `rows` the row of every key that has one of the hashes. */
  collect(hashes: readonly number[], rows: Set<number>): void {
    this.#linkNewKeys();
    const [heads, fetched] = [this.#heads, new Int32Array(hashes.length)];
    for (let at = 0; at < hashes.length; at++) fetched[at] = heads[this.#toChain(hashes[at] as number)] as number;
    for (let at = 0; at < hashes.length; at++) {
      const hash = hashes[at] as number;
      if (!((fetched[at] as number) & toPresenceBit(hash))) continue;
      for (let link = (fetched[at] as number) & LINK; link > 0; link = this.#links[link - 1] as number)
        if (this.keys.hashes[link - 1] === hash) rows.add(this.keys.rows[link - 1] as number);
    }
  }

  clear(): void {
    this.#heads.fill(0);
    this.count = this.#linked = 0;
  }

  #linkNewKeys(): void {
    const [heads, links, { hashes }] = [this.#heads, this.#links, this.keys];
    for (let at = this.#linked; at < this.count; at++) {
      const hash = hashes[at] as number;
      const head = heads[this.#toChain(hash)] as number;
      links[at] = head & LINK;
      heads[this.#toChain(hash)] = (head & ~LINK) | toPresenceBit(hash) | (at + 1);
    }
    this.#linked = this.count;
  }

  #toChain(hash: number): number {
    return (hash >>> 1) & (this.#heads.length - 1);
  }
}
