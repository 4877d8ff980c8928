import { groupBy } from "../../collections";
import type { StringKind } from "../../ledger/measures/account";
import type { InternedString, StringTable } from "../strings";
import { type Database, queryValue, type Sql, type SqlReading } from "./database";

interface FoundString {
  id: number;
  usedIn: number;
}

// The table `Term` holds the interned strings. Text is stored as a JSON string, because neither database can hold a
// NUL.
async function lookUp(sql: SqlReading, strings: InternedString[]): Promise<(FoundString | undefined)[]> {
  const known = new Map<StringKind, Map<string, FoundString>>();
  // A single query for all kinds would look for every text under every kind.
  for (const [kind, own] of groupBy(strings, (string) => string.kind)) {
    const rows = await sql.all<[number, number, string]>(
      "SELECT id, usedIn, text FROM Term WHERE kind = ? AND text IN ?",
      [kind, own.map(({ text }) => JSON.stringify(text))],
    );
    known.set(kind, new Map(rows.map(([id, usedIn, text]) => [JSON.parse(text), { id, usedIn }])));
  }
  return strings.map(({ kind, text }) => known.get(kind)?.get(text));
}

async function mark(sql: Sql, ids: number[], search: number): Promise<void> {
  if (ids.length > 0) await sql.run("UPDATE Term SET usedIn = ? WHERE usedIn < ? AND id IN ?", [search, search, ids]);
}

export class SqlStringTable implements StringTable {
  constructor(private readonly database: Database) {}

  async intern(strings: InternedString[], search: number): Promise<number[]> {
    const known = await lookUp(this.database, strings);
    if (known.every((found) => found && found.usedIn >= search)) return (known as FoundString[]).map(({ id }) => id);
    return this.database.write(async (sql) => {
      const found = await lookUp(sql, strings);
      let last = (await queryValue<number>(sql, "SELECT max(id) FROM Term")) ?? 0;
      const ids = found.map((each) => each?.id ?? ++last);
      await mark(
        sql,
        found.flatMap((each) => (each && each.usedIn < search ? each.id : [])),
        search,
      );
      await sql.insert(
        "Term",
        ["id", "usedIn", "kind", "text"],
        strings.flatMap(({ kind, text }, at) =>
          found[at] ? [] : [ids[at] as number, search, kind, JSON.stringify(text)],
        ),
      );
      return ids;
    });
  }

  mark(ids: number[], search: number): Promise<void> {
    return this.database.write((sql) => mark(sql, ids, search));
  }

  dropUnmarked(search: number): Promise<void> {
    return this.database.write(async (sql) => {
      // The last row stays, although it is empty, because the next id follows from it.
      await sql.run("DELETE FROM Term WHERE usedIn < ? AND id < (SELECT max(id) FROM Term)", [search]);
      await sql.run(`UPDATE Term SET kind = '', text = '""' WHERE usedIn < ?`, [search]);
    });
  }

  async find(string: InternedString): Promise<number | undefined> {
    return (await lookUp(this.database, [string]))[0]?.id;
  }

  async read(ids: number[]): Promise<(InternedString & { id: number })[]> {
    const rows = await this.database.all<[number, StringKind, string]>(
      "SELECT id, kind, text FROM Term WHERE id IN ?",
      [ids],
    );
    return rows.map(([id, kind, text]) => ({ id, kind, text: JSON.parse(text) as string }));
  }
}
