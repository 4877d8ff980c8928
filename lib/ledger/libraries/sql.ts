import type { ErrorPattern, Library } from "./library";

export const DUPLICATE_KEY = "duplicate key";

/** Some drivers give the error's code, some a type of their own, and some only the database's message. */
const describe = (name: string, types: string[], message: RegExp, timeout?: true): ErrorPattern[] => [
  { types, name, timeout },
  { message, name, timeout },
];

/** The database answered with one of these errors, and undid the statement. */
const UNDONE = [
  ...describe("lock timeout", ["55P03", "1205"], /due to lock timeout|Lock wait timeout exceeded/, true),
  ...describe(
    "statement timeout",
    ["57014", "3024", "1969"],
    /canceling statement due to (?:statement timeout|user request)|(?:statement execution time|max_statement_time)\)? exceeded/,
    true,
  ),
  ...describe(DUPLICATE_KEY, ["23505", "1062"], /duplicate key|Duplicate entry|UNIQUE constraint failed/),
  ...describe("deadlock", ["40P01", "1213"], /deadlock (?:detected|found)/i),
  ...describe("serialization failure", ["40001"], /could not serialize access/),
];

export const UNDONE_ERRORS = new Set(UNDONE.map(({ name }) => name));

export const sql: Library = {
  name: "SQL databases",
  failed: UNDONE,
  refused: describe("too many connections", ["53300", "1040"], /too many (?:clients|connections)/i),
};
