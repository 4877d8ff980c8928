/** A map from text to values, for text whose hash the caller needs anyway. A built-in Map would hash the text again. */
export class HashedMap<V> {
  /** These three arrays are parallel, and are in the order of insertion. */
  readonly hashes: number[] = [];
  readonly texts: string[] = [];
  readonly values: V[] = [];
  /** Each slot holds an index into the arrays plus 1, or 0 if the slot is free. */
  #slots = new Int32Array(16);

  get size(): number {
    return this.values.length;
  }

  get(hash: number, text: string): V | undefined {
    const index = this.#slots[this.#findSlot(hash, text)] as number;
    return index > 0 ? this.values[index - 1] : undefined;
  }

  /** Returns the existing value for this text. If there is none, it adds `value` and returns undefined. */
  putIfAbsent(hash: number, text: string, value: V): V | undefined {
    const slot = this.#findSlot(hash, text);
    const index = this.#slots[slot] as number;
    if (index > 0) return this.values[index - 1];
    this.hashes.push(hash);
    this.texts.push(text);
    this.#slots[slot] = this.values.push(value);
    if (2 * this.size > this.#slots.length) this.#grow();
    return undefined;
  }

  /** Removes the entries for which `isWanted` returns true, and returns them as a new map. */
  extract(isWanted: (value: V, hash: number) => boolean): HashedMap<V> {
    const taken = new HashedMap<V>();
    const [hashes, texts] = [this.hashes.splice(0), this.texts.splice(0)];
    this.#slots.fill(0);
    for (const [at, value] of this.values.splice(0).entries())
      (isWanted(value, hashes[at] as number) ? taken : this).putIfAbsent(
        hashes[at] as number,
        texts[at] as string,
        value,
      );
    return taken;
  }

  #findSlot(hash: number, text: string): number {
    const slots = this.#slots;
    for (
      let slot = Math.imul(hash | 0, 0x9e3779b1) >>> (Math.clz32(slots.length) + 1);
      ;
      slot = (slot + 1) & (slots.length - 1)
    ) {
      const index = (slots[slot] as number) - 1;
      if (index < 0 || (this.hashes[index] === hash && this.texts[index] === text)) return slot;
    }
  }

  #grow(): void {
    this.#slots = new Int32Array(8 * this.#slots.length);
    for (let index = 0; index < this.size; index++)
      this.#slots[this.#findSlot(this.hashes[index] as number, this.texts[index] as string)] = index + 1;
  }
}
