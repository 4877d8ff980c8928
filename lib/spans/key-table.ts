import { Hash, HashCache } from "./hash";
import type { Wire } from "./wire";

/** Classifies attribute keys from their bytes, decoding each distinct key once. */
export class KeyTable<T> {
  readonly #cache = new HashCache<T>(13);
  readonly #hash = new Hash();

  constructor(private readonly classify: (key: string) => T) {}

  at(wire: Wire, start: number, end: number): T {
    const { a, b } = this.#hash.reset().bytes(wire.view, start, end);
    return this.#cache.get(a, b) ?? this.#cache.set(a, b, this.classify(wire.bytes.toString("utf8", start, end)));
  }
}
