import { type Keys, roomForKeys } from "./key-pages";

/** A head's low bits are a link. Each key of its chain sets one of the rest, which rule out most hashes at once. */
const LINK_BITS = 20;
const LINK = 2 ** LINK_BITS - 1;

const markOf = (hash: number): number => 1 << (LINK_BITS + (Math.imul(hash >>> 24, 32 - LINK_BITS) >>> 8));

/**
 * The keys of the epoch that is being filled, of which there may be up to a million.
 * Heads are visited in loops that are short enough for the processor to wait for many of them together.
 */
export class OpenKeys {
  count = 0;
  readonly keys: Keys;
  /** Chains of keys with like hashes. A link is a key's place + 1. */
  readonly #heads: Int32Array;
  readonly #links: Int32Array;
  #linked = 0;

  constructor(readonly capacity: number) {
    this.keys = roomForKeys(capacity);
    this.#heads = new Int32Array(2 ** Math.floor(Math.log2(capacity)));
    this.#links = new Int32Array(capacity);
  }

  add(hash: number, row: number): void {
    this.keys.hashes[this.count] = hash;
    this.keys.rows[this.count++] = row;
  }

  /** Adds to `rows` those that are filed under any of the hashes. */
  collect(hashes: readonly number[], rows: Set<number>): void {
    this.#link();
    const [heads, fetched] = [this.#heads, new Int32Array(hashes.length)];
    for (let at = 0; at < hashes.length; at++) fetched[at] = heads[this.#chainOf(hashes[at] as number)] as number;
    for (let at = 0; at < hashes.length; at++) {
      const hash = hashes[at] as number;
      if (!((fetched[at] as number) & markOf(hash))) continue;
      for (let link = (fetched[at] as number) & LINK; link > 0; link = this.#links[link - 1] as number)
        if (this.keys.hashes[link - 1] === hash) rows.add(this.keys.rows[link - 1] as number);
    }
  }

  clear(): void {
    this.#heads.fill(0);
    this.count = this.#linked = 0;
  }

  #link(): void {
    const [heads, links, { hashes }] = [this.#heads, this.#links, this.keys];
    for (let at = this.#linked; at < this.count; at++) {
      const hash = hashes[at] as number;
      const head = heads[this.#chainOf(hash)] as number;
      links[at] = head & LINK;
      heads[this.#chainOf(hash)] = (head & ~LINK) | markOf(hash) | (at + 1);
    }
    this.#linked = this.count;
  }

  #chainOf(hash: number): number {
    return (hash >>> 1) & (this.#heads.length - 1);
  }
}
