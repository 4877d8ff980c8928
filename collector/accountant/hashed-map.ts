/** A map from text whose hash is needed anyway. A built-in one would hash it again. */
export class HashedMap<V> {
  /** These three go together, in the order in which they were added. */
  readonly hashes: number[] = [];
  readonly texts: string[] = [];
  readonly values: V[] = [];
  /** A place + 1. */
  #slots = new Int32Array(16);

  get size(): number {
    return this.values.length;
  }

  get(hash: number, text: string): V | undefined {
    const place = this.#slots[this.#slotOf(hash, text)] as number;
    return place > 0 ? this.values[place - 1] : undefined;
  }

  /** Gives the value that it already has for this text, and adds this one only if there is none. */
  offer(hash: number, text: string, value: V): V | undefined {
    const slot = this.#slotOf(hash, text);
    const place = this.#slots[slot] as number;
    if (place > 0) return this.values[place - 1];
    this.hashes.push(hash);
    this.texts.push(text);
    this.#slots[slot] = this.values.push(value);
    if (2 * this.size > this.#slots.length) this.#grow();
    return undefined;
  }

  /** Takes out those that `picks`, and gives them. */
  takeOut(picks: (value: V, hash: number) => boolean): HashedMap<V> {
    const taken = new HashedMap<V>();
    const [hashes, texts] = [this.hashes.splice(0), this.texts.splice(0)];
    this.#slots.fill(0);
    for (const [at, value] of this.values.splice(0).entries())
      (picks(value, hashes[at] as number) ? taken : this).offer(hashes[at] as number, texts[at] as string, value);
    return taken;
  }

  #slotOf(hash: number, text: string): number {
    const slots = this.#slots;
    for (
      let slot = Math.imul(hash | 0, 0x9e3779b1) >>> (Math.clz32(slots.length) + 1);
      ;
      slot = (slot + 1) & (slots.length - 1)
    ) {
      const place = (slots[slot] as number) - 1;
      if (place < 0 || (this.hashes[place] === hash && this.texts[place] === text)) return slot;
    }
  }

  #grow(): void {
    this.#slots = new Int32Array(8 * this.#slots.length);
    for (let place = 0; place < this.size; place++)
      this.#slots[this.#slotOf(this.hashes[place] as number, this.texts[place] as string)] = place + 1;
  }
}
