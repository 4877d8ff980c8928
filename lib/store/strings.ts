import { parseShape, type Shape } from "../ledger/facts/shape";
import { type InternString, STRING_KINDS, type StringKind } from "../ledger/measures/account";

export interface InternedString {
  kind: StringKind;
  text: string;
}

export interface StringTable {
  /** Their numbers, in order, giving one to each that has none. It marks them too. */
  intern(stringIds: InternedString[], search: number): Promise<number[]>;
  /** Notes that these were found in use during a search for unused terms. */
  mark(ids: number[], search: number): Promise<void>;
  /** Deletes every term that this search did not mark. No number is ever given out again. */
  dropUnmarked(search: number): Promise<void>;
  find(stringId: InternedString): Promise<number | undefined>;
  read(ids: number[]): Promise<(InternedString & { id: number })[]>;
}

const REMEMBERED = 200_000;

export interface StringDictionary {
  internString: InternString;
  lookUpText(stringId: number): string;
  lookUpShape(stringId: number): Shape;
}

// Stands in until the real term has been fetched. Whatever was computed from it is thrown away.
export const UNKNOWN_SHAPE = parseShape("{}");

/** Numbers for text that repeats, with a bounded cache in front of the table. */
export class StringCache {
  /** In the order of TERM_KINDS. */
  readonly #ids = STRING_KINDS.map(() => new Map<string, number>());
  readonly #texts = new Map<number, string>();
  readonly #shapes = new Map<number, Shape>();

  #search = 0;

  constructor(private readonly table: StringTable) {}

  /** Call before numbering anything. Each term that is numbered from then on is marked as in use for this search. */
  beginSearch(search: number): void {
    if (search <= this.#search) return;
    this.#search = search;
    for (const ids of this.#ids) ids.clear();
  }

  mark(ids: number[]): Promise<void> {
    return this.table.mark(ids, this.#search);
  }

  /** Call once every partition has marked all the terms that it uses. */
  dropUnmarked(search: number): Promise<void> {
    return this.table.dropUnmarked(search);
  }

  find(kind: StringKind, text: string): Promise<number | undefined> {
    return this.table.find({ kind, text });
  }

  /**
   * Runs `work`, which must have no other effect, with a dictionary that answers at once.
   * If it used terms that were not at hand, they are fetched in one batch and it runs again.
   */
  async using<T>(work: (dictionary: StringDictionary) => T): Promise<T> {
    if (this.#texts.size > REMEMBERED) for (const cache of [...this.#ids, this.#texts, this.#shapes]) cache.clear();
    for (;;) {
      const unnumbered = new Map<string, InternedString>();
      const unread = new Set<number>();
      const result = work(this.#dictionary(unnumbered, unread));
      if (unnumbered.size === 0 && unread.size === 0) return result;

      const stringIds = [...unnumbered.values()];
      const search = this.#search;
      const ids = stringIds.length ? await this.table.intern(stringIds, search) : [];
      const read = unread.size ? await this.table.read([...unread]) : [];
      if (read.length < unread.size) throw new Error("the ledger refers to a term that the journal does not hold");
      for (const stringId of read) this.#remember(stringId);
      // Another search began meanwhile, and these are not marked for it.
      if (search !== this.#search) continue;
      for (const [at, stringId] of stringIds.entries()) {
        this.#ids[STRING_KINDS.indexOf(stringId.kind)]?.set(stringId.text, ids[at] as number);
        this.#remember({ ...stringId, id: ids[at] as number });
      }
    }
  }

  #remember({ id, kind, text }: InternedString & { id: number }): void {
    this.#texts.set(id, text);
    if (kind === "shape") this.#shapes.set(id, parseShape(text));
  }

  #dictionary(unnumbered: Map<string, InternedString>, unread: Set<number>): StringDictionary {
    const missing = <T>(stringId: number, standIn: T): T => {
      unread.add(stringId);
      return standIn;
    };
    return {
      internString: (kind, text) => {
        const id = this.#ids[STRING_KINDS.indexOf(kind)]?.get(text);
        if (id === undefined) unnumbered.set(`${kind} ${text}`, { kind, text });
        return id ?? 0;
      },
      lookUpText: (stringId) => this.#texts.get(stringId) ?? missing(stringId, ""),
      lookUpShape: (stringId) => this.#shapes.get(stringId) ?? missing(stringId, UNKNOWN_SHAPE),
    };
  }
}
