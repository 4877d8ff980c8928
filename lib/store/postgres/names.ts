// Where each table is in PostgreSQL. A partitioned table has a child for each partition, such as operation_3, which is
// local or foreign. Statements name the child, so that all of each is pushed down to its server.

export const HOME = "goodput";
export const JOURNAL_TABLES = ["Block"];
export const LEDGER_TABLES = [
  "Setting",
  "Trace",
  "Operation",
  "Listing",
  "Watch",
  "KeyPage",
  "KeyRun",
  "KeyFilter",
  "SpanFilter",
  "Cell",
  "Notice",
  "Arrival",
  "Kept",
];

/** A group of tables that commit together. */
export interface Scope {
  schema: string;
  /** Follows each table's name. */
  suffix: string;
  /** The advisory lock that its writers take turns at. */
  lock: number;
}

/** The first keys of Goodput's advisory locks. */
export const LOCKS = { writing: 0x600d_0001, leases: 0x600d_0002, sharers: 0x600d_0003 };

export const homeScope = (lock = 0): Scope => ({ schema: HOME, suffix: "", lock });
export const journalScope = (partition: number): Scope => ({
  schema: HOME,
  suffix: `_${partition}`,
  lock: 1000 + partition,
});
export const ledgerSchema = (ledger: string): string => `${HOME}_${ledger}`;
export const ledgerScope = (ledger: string, partition: number): Scope => ({
  schema: ledgerSchema(ledger),
  suffix: `_${partition}`,
  lock: 2000 + partition,
});

export const qualified = (sql: string, { schema, suffix }: Scope): string =>
  sql
    .replace(/ INDEXED BY \w+/g, "")
    .replaceAll("instr(", '"position"(')
    .replace(/\b[A-Z][a-z]+(?:[A-Z][a-z]+)*\b/g, `${schema}.$&${suffix}`);
