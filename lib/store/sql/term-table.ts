import type { TermKind } from "../../ledger/account";
import type { Term, TermTable } from "../store";
import { type Database, firstOf, type Reading } from "./database";

const kindsOf = (terms: Term[]): TermKind[] => [...new Set(terms.map(({ kind }) => kind))];

// Text is stored as a JSON string, because neither database can hold a NUL.
async function numbersOf(sql: Reading, terms: Term[]): Promise<(number | undefined)[]> {
  const texts = terms.map(({ text }) => JSON.stringify(text));
  const rows = await sql.all<[number, string, string]>(
    "SELECT id, kind, text FROM Term WHERE kind IN ? AND text IN ?",
    [kindsOf(terms), texts],
  );
  const known = new Map(rows.map(([id, kind, text]) => [kind + text, id]));
  return terms.map(({ kind }, at) => known.get(kind + texts[at]));
}

export class SqlTermTable implements TermTable {
  constructor(private readonly database: Database) {}

  async intern(terms: Term[]): Promise<number[]> {
    const known = await numbersOf(this.database, terms);
    if (!known.includes(undefined)) return known as number[];
    return this.database.write(async (sql) => {
      const found = await numbersOf(sql, terms);
      let last = (await firstOf<number>(sql, "SELECT max(id) FROM Term")) ?? 0;
      const ids = found.map((id) => id ?? ++last);
      await sql.insert(
        "Term",
        ["id", "kind", "text"],
        terms.flatMap(({ kind, text }, at) => (found[at] ? [] : [ids[at] as number, kind, JSON.stringify(text)])),
      );
      return ids;
    });
  }

  async find(term: Term): Promise<number | undefined> {
    return (await numbersOf(this.database, [term]))[0];
  }

  async read(ids: number[]): Promise<(Term & { id: number })[]> {
    const rows = await this.database.all<[number, TermKind, string]>("SELECT id, kind, text FROM Term WHERE id IN ?", [
      ids,
    ]);
    return rows.map(([id, kind, text]) => ({ id, kind, text: JSON.parse(text) as string }));
  }
}
