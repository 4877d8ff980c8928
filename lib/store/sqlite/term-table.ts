import type { TermKind } from "../../ledger/account";
import type { Term, TermTable } from "../store";
import type { Connection } from "./connection";

// Text is stored as a JSON string, because SQLite ends text at a NUL.
export class SqliteTermTable implements TermTable {
  constructor(private readonly connection: Connection) {}

  async intern(terms: Term[]): Promise<number[]> {
    const known = terms.map((term) => this.#find(term));
    const added = terms
      .filter((_, at) => known[at] === undefined)
      .flatMap(({ kind, text }) => [kind, JSON.stringify(text)]);
    if (added.length)
      this.connection.atomically(() => this.connection.insert("INSERT OR IGNORE INTO Term (kind, text)", 2, added));
    return terms.map((term, at) => known[at] ?? (this.#find(term) as number));
  }

  async find(term: Term): Promise<number | undefined> {
    return this.#find(term);
  }

  async read(ids: number[]): Promise<(Term & { id: number })[]> {
    const sql = "SELECT id, kind, text FROM Term WHERE id IN (SELECT value FROM json_each(?))";
    const rows = this.connection.all<[number, TermKind, string]>(sql, [JSON.stringify(ids)]);
    return rows.map(([id, kind, text]) => ({ id, kind, text: JSON.parse(text) as string }));
  }

  #find({ kind, text }: Term): number | undefined {
    return this.connection.value<number>("SELECT id FROM Term WHERE kind = ? AND text = ?", [
      kind,
      JSON.stringify(text),
    ]);
  }
}
