import type { SpanKind } from "../../spans/span";

interface IndexedSpan {
  spanId: string;
  shape: { kind: SpanKind };
}

/** The seed is random, so that no sender can choose ids that collide. */
const SEED = (Math.random() * 2 ** 32) | 1;

/**
 * A hash table that finds a trace's facts by span id. One table is reused for every trace, because making a Map for
 * each small trace is slow (see small-collections.ts).
 */
class SpanIndex {
  /** Each slot holds a fact's position plus one, or 0 if the slot is free. */
  #slots = new Int32Array(1024);
  #shift = 0;
  #slot = 0;

  /** Empties the table, and makes room for `count` facts. */
  reset(count: number): void {
    this.#shift = Math.clz32(count + 1) - 1;
    const size = 1 << (32 - this.#shift);
    if (size > this.#slots.length) this.#slots = new Int32Array(size);
    else for (let slot = 0; slot < size; slot++) this.#slots[slot] = 0;
  }

  /**
   * Returns the position in `facts` of the span with this id, and with `kind` if that is given. Returns -1 if there is
   * none.
   */
  find(facts: readonly IndexedSpan[], id: string, kind: SpanKind | undefined): number {
    const high = Math.imul((id.charCodeAt(0) << 16) | id.charCodeAt(1), SEED);
    const hash = Math.imul((high >>> 15) ^ high ^ ((id.charCodeAt(2) << 16) | id.charCodeAt(3)), SEED);
    for (
      let slot = Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) >>> this.#shift;
      ;
      slot = (slot + 1) & (-1 >>> this.#shift)
    ) {
      const position = (this.#slots[slot] as number) - 1;
      const fact = position < 0 ? undefined : facts[position];
      if (fact && (fact.spanId !== id || (kind !== undefined && fact.shape.kind !== kind))) continue;
      this.#slot = slot;
      return position;
    }
  }

  /** Stores a position under the key of the last call to `find`. It replaces any position that the call found. */
  put(position: number): void {
    this.#slots[this.#slot] = position + 1;
  }
}

export const spanIndex = new SpanIndex();
