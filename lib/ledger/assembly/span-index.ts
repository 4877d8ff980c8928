import type { SpanKind } from "../../spans/span";
import type { Fact } from "../facts/fact";

/** So that no sender can choose ids that collide. */
const SEED = (Math.random() * 2 ** 32) | 1;

/** Finds a trace's facts by span id. A Map would cost more than all else that is done with a small trace, so one table serves each in turn. */
class SpanIndex {
  /** A fact's place + 1. */
  #slots = new Int32Array(1024);
  #shift = 0;
  #slot = 0;

  /** Empties it, for up to `count` facts. */
  reset(count: number): void {
    this.#shift = Math.clz32(count + 1) - 1;
    const size = 1 << (32 - this.#shift);
    if (size > this.#slots.length) this.#slots = new Int32Array(size);
    else for (let slot = 0; slot < size; slot++) this.#slots[slot] = 0;
  }

  /** The place in `facts` of the one with this id, and with `kind` if that is given; or -1. */
  find(facts: readonly Fact[], id: string, kind: SpanKind | undefined): number {
    const high = Math.imul((id.charCodeAt(0) << 16) | id.charCodeAt(1), SEED);
    const hash = Math.imul((high >>> 15) ^ high ^ ((id.charCodeAt(2) << 16) | id.charCodeAt(3)), SEED);
    for (
      let slot = Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) >>> this.#shift;
      ;
      slot = (slot + 1) & (-1 >>> this.#shift)
    ) {
      const place = (this.#slots[slot] as number) - 1;
      const fact = place < 0 ? undefined : facts[place];
      if (fact && (fact.spanId !== id || (kind !== undefined && fact.shape.kind !== kind))) continue;
      this.#slot = slot;
      return place;
    }
  }

  /** Files a place under what was last looked for, instead of any that was found. */
  put(place: number): void {
    this.#slots[this.#slot] = place + 1;
  }
}

export const spanIndex = new SpanIndex();
