import { ByteDictionary } from "./dictionary";
import type { Wire } from "./wire";

const MAX_KEYS = 4096;
const MAX_BYTES = 1 << 20;

/** Classifies attribute keys from their bytes, decoding each distinct key once. */
export class KeyTable<T> {
  readonly #keys = new ByteDictionary();
  readonly #classes: T[] = [];

  constructor(private readonly classify: (key: string) => T) {}

  at(wire: Wire, start: number, end: number): T {
    const { count } = this.#keys;
    const key = this.#keys.intern(wire.view, start, end - start);
    return key < count ? (this.#classes[key] as T) : this.#addKey(key, wire.bytes.toString("utf8", start, end));
  }

  #addKey(key: number, text: string): T {
    this.#classes[key] = this.classify(text);
    if (key >= MAX_KEYS || this.#keys.bytes.length > MAX_BYTES) this.#keys.count = 0;
    return this.#classes[key];
  }
}
