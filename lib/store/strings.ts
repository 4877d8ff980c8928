// Text that repeats, such as names and shapes, is stored once and referred to by a number, its string id. To delete
// unused strings, retention runs a numbered search, in which every partition marks the strings that it uses.

import { parseShape, type Shape } from "../ledger/facts/shape";
import { type InternString, STRING_KINDS, type StringKind } from "../ledger/measures/account";

export interface InternedString {
  kind: StringKind;
  text: string;
}

export interface StringTable {
  /** Returns the ids of the strings, in order, and gives an id to each string that has none. It also marks them. */
  intern(strings: InternedString[], search: number): Promise<number[]>;
  /** Records that these strings were found in use during a search. */
  mark(ids: number[], search: number): Promise<void>;
  /** Deletes every string that this search did not mark. No id is ever used again. */
  dropUnmarked(search: number): Promise<void>;
  find(string: InternedString): Promise<number | undefined>;
  read(ids: number[]): Promise<(InternedString & { id: number })[]>;
}

const MOST_CACHED = 200_000;

export interface StringDictionary {
  internString: InternString;
  lookUpText(stringId: number): string;
  lookUpShape(stringId: number): Shape;
}

// A placeholder for a shape that has not been fetched yet. Any result that was computed from it is thrown away.
export const UNKNOWN_SHAPE = parseShape("{}");

/** A bounded cache in front of the table of strings. */
export class StringCache {
  /** One map for each kind, in the order of `STRING_KINDS`. */
  readonly #ids = STRING_KINDS.map(() => new Map<string, number>());
  readonly #texts = new Map<number, string>();
  readonly #shapes = new Map<number, Shape>();

  #search = 0;

  constructor(private readonly table: StringTable) {}

  /** Call this before interning anything. Every string that is interned afterwards is marked for this search. */
  beginSearch(search: number): void {
    if (search <= this.#search) return;
    this.#search = search;
    for (const ids of this.#ids) ids.clear();
  }

  mark(ids: number[]): Promise<void> {
    return this.table.mark(ids, this.#search);
  }

  /** Call this once every partition has marked all the strings that it uses. */
  dropUnmarked(search: number): Promise<void> {
    return this.table.dropUnmarked(search);
  }

  find(kind: StringKind, text: string): Promise<number | undefined> {
    return this.table.find({ kind, text });
  }

  /**
   * Runs `work` with a dictionary that answers synchronously. If `work` used strings that were not in the cache, they
   * are fetched in one batch and `work` runs again. So `work` must have no side effects.
   */
  async using<T>(work: (dictionary: StringDictionary) => T): Promise<T> {
    if (this.#texts.size > MOST_CACHED) for (const cache of [...this.#ids, this.#texts, this.#shapes]) cache.clear();
    for (;;) {
      const unnumbered = new Map<string, InternedString>();
      const unread = new Set<number>();
      const result = work(this.#buildDictionary(unnumbered, unread));
      if (unnumbered.size === 0 && unread.size === 0) return result;

      const strings = [...unnumbered.values()];
      const search = this.#search;
      const ids = strings.length ? await this.table.intern(strings, search) : [];
      const read = unread.size ? await this.table.read([...unread]) : [];
      if (read.length < unread.size) throw new Error("the ledger refers to a string that the journal does not hold");
      for (const string of read) this.#remember(string);
      // Another search began in the meantime, and these strings are not marked for that search.
      if (search !== this.#search) continue;
      for (const [at, string] of strings.entries()) {
        this.#ids[STRING_KINDS.indexOf(string.kind)]?.set(string.text, ids[at] as number);
        this.#remember({ ...string, id: ids[at] as number });
      }
    }
  }

  #remember({ id, kind, text }: InternedString & { id: number }): void {
    this.#texts.set(id, text);
    if (kind === "shape") this.#shapes.set(id, parseShape(text));
  }

  #buildDictionary(unnumbered: Map<string, InternedString>, unread: Set<number>): StringDictionary {
    const noteMissing = <T>(stringId: number, placeholder: T): T => {
      unread.add(stringId);
      return placeholder;
    };
    return {
      internString: (kind, text) => {
        const id = this.#ids[STRING_KINDS.indexOf(kind)]?.get(text);
        if (id === undefined) unnumbered.set(`${kind} ${text}`, { kind, text });
        return id ?? 0;
      },
      lookUpText: (stringId) => this.#texts.get(stringId) ?? noteMissing(stringId, ""),
      lookUpShape: (stringId) => this.#shapes.get(stringId) ?? noteMissing(stringId, UNKNOWN_SHAPE),
    };
  }
}
