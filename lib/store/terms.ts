import { TERM_KINDS, type TermKind, type TermOf } from "../ledger/account";
import { type Shape, shapeOfText } from "../ledger/shape";
import type { Term, TermTable } from "./store";

const REMEMBERED = 200_000;

export interface Dictionary {
  termOf: TermOf;
  textOf(term: number): string;
  shapeOf(term: number): Shape;
}

// Stands in until the real term has been fetched. Whatever was computed from it is thrown away.
export const UNKNOWN_SHAPE = shapeOfText("{}");

/** Numbers for text that repeats, with a bounded cache in front of the table. */
export class Terms {
  /** In the order of TERM_KINDS. */
  readonly #ids = TERM_KINDS.map(() => new Map<string, number>());
  readonly #texts = new Map<number, string>();
  readonly #shapes = new Map<number, Shape>();

  #search = 0;

  constructor(private readonly table: TermTable) {}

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

  find(kind: TermKind, text: string): Promise<number | undefined> {
    return this.table.find({ kind, text });
  }

  /**
   * Runs `work`, which must have no other effect, with a dictionary that answers at once.
   * If it used terms that were not at hand, they are fetched in one batch and it runs again.
   */
  async using<T>(work: (dictionary: Dictionary) => T): Promise<T> {
    if (this.#texts.size > REMEMBERED) for (const cache of [...this.#ids, this.#texts, this.#shapes]) cache.clear();
    for (;;) {
      const unnumbered = new Map<string, Term>();
      const unread = new Set<number>();
      const result = work(this.#dictionary(unnumbered, unread));
      if (unnumbered.size === 0 && unread.size === 0) return result;

      const terms = [...unnumbered.values()];
      const search = this.#search;
      const ids = terms.length ? await this.table.intern(terms, search) : [];
      const read = unread.size ? await this.table.read([...unread]) : [];
      if (read.length < unread.size) throw new Error("the ledger refers to a term that the journal does not hold");
      for (const term of read) this.#remember(term);
      // Another search began meanwhile, and these are not marked for it.
      if (search !== this.#search) continue;
      for (const [at, term] of terms.entries()) {
        this.#ids[TERM_KINDS.indexOf(term.kind)]?.set(term.text, ids[at] as number);
        this.#remember({ ...term, id: ids[at] as number });
      }
    }
  }

  #remember({ id, kind, text }: Term & { id: number }): void {
    this.#texts.set(id, text);
    if (kind === "shape") this.#shapes.set(id, shapeOfText(text));
  }

  #dictionary(unnumbered: Map<string, Term>, unread: Set<number>): Dictionary {
    const missing = <T>(term: number, standIn: T): T => {
      unread.add(term);
      return standIn;
    };
    return {
      termOf: (kind, text) => {
        const id = this.#ids[TERM_KINDS.indexOf(kind)]?.get(text);
        if (id === undefined) unnumbered.set(`${kind} ${text}`, { kind, text });
        return id ?? 0;
      },
      textOf: (term) => this.#texts.get(term) ?? missing(term, ""),
      shapeOf: (term) => this.#shapes.get(term) ?? missing(term, UNKNOWN_SHAPE),
    };
  }
}
