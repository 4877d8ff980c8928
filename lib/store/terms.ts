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
const UNKNOWN_SHAPE = shapeOfText("{}");

/** Numbers for text that repeats, with a bounded cache in front of the table. */
export class Terms {
  /** In the order of TERM_KINDS. */
  readonly #ids = TERM_KINDS.map(() => new Map<string, number>());
  readonly #texts = new Map<number, string>();
  readonly #shapes = new Map<number, Shape>();

  constructor(private readonly table: TermTable) {}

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
      const ids = terms.length ? await this.table.intern(terms) : [];
      const read = unread.size ? await this.table.read([...unread]) : [];
      if (read.length < unread.size) throw new Error("the ledger refers to a term that the journal does not hold");
      for (const term of [...terms.map((term, at) => ({ ...term, id: ids[at] as number })), ...read])
        this.#remember(term);
    }
  }

  #remember({ id, kind, text }: Term & { id: number }): void {
    this.#ids[TERM_KINDS.indexOf(kind)]?.set(text, id);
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
