/**
 * A running 64-bit hash, held as two 32-bit halves. It is not cryptographic. Stored data depends on its exact values.
 */
export class Hash {
  a = 0;
  b = 0;

  reset(a = 0x243f6a88, b = 0x13198a2e): this {
    this.a = a;
    this.b = b;
    return this;
  }

  word(word: number): this {
    const a = Math.imul(this.a ^ word, 0x9e3779b1);
    const b = Math.imul(this.b + word, 0x85ebca77);
    this.a = ((a ^ (a >>> 15)) + b) | 0;
    this.b = b ^ (b >>> 13) ^ (a << 7);
    return this;
  }

  bytes(view: DataView, start: number, end: number): this {
    let at = start;
    for (; at + 4 <= end; at += 4) this.word(view.getInt32(at, true));
    let tail = end - start;
    for (; at < end; at++) tail = (tail << 8) | view.getUint8(at);
    return this.word(tail);
  }

  text(text: string): this {
    const { length } = text;
    let at = 0;
    for (; at + 1 < length; at += 2) this.word(text.charCodeAt(at) | (text.charCodeAt(at + 1) << 16));
    if (at < length) this.word(text.charCodeAt(at));
    return this.word(length);
  }

  get bits32(): number {
    return this.word(0).a >>> 0;
  }

  get bits48(): number {
    return this.bits32 * 0x10000 + (this.b >>> 16);
  }
}

/** Caches values by their hash alone, so that a hit decodes nothing. The cache empties itself when it is half full. */
export class HashCache<T> {
  readonly #hashes: Int32Array;
  readonly #values: (T | undefined)[];
  readonly #mask: number;
  #count = 0;

  constructor(bits: number) {
    this.#hashes = new Int32Array(2 << bits);
    this.#values = new Array(1 << bits).fill(undefined);
    this.#mask = (1 << bits) - 1;
  }

  get(a: number, b: number): T | undefined {
    for (let slot = a & this.#mask; ; slot = (slot + 1) & this.#mask) {
      const value = this.#values[slot];
      if (value === undefined || (this.#hashes[2 * slot] === a && this.#hashes[2 * slot + 1] === b)) return value;
    }
  }

  set(a: number, b: number, value: T): T {
    if (++this.#count > this.#mask / 2) {
      this.#values.fill(undefined);
      this.#count = 1;
    }
    let slot = a & this.#mask;
    while (this.#values[slot] !== undefined) slot = (slot + 1) & this.#mask;
    this.#hashes[2 * slot] = a;
    this.#hashes[2 * slot + 1] = b;
    this.#values[slot] = value;
    return value;
  }
}
