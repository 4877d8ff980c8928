// Says where each table is in PostgreSQL. A partitioned table has a child for each partition, such as operation_3, and
// the child is local or foreign. Statements name the child, so that each whole statement is pushed down to its server.

export const HOME = "goodput";

/** The home tables exist once. The tables of the other two groups exist once for each partition. */
export type TableGroup = "home" | "journal" | "ledger";

const HOME_TABLES = [
  "users",
  "tokens",
  "pins",
  "silences",
  "Setting",
  "Refusal",
  "Resolution",
  "Term",
  "Record",
  "DeadLetter",
  "Content",
  "Custody",
  "Cause",
  "DeadLetterCount",
  "Audit",
  "AuditLink",
  "AuditKey",
  "Source",
  "Replay",
  "ReplayItem",
];
const LEDGER_TABLES = [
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

export const TABLES: Record<TableGroup, string[]> = { home: HOME_TABLES, journal: ["Block"], ledger: LEDGER_TABLES };

/** Says where to find a group of tables that commit together. */
export interface Scope {
  schema: string;
  /** This text follows the name of each table. */
  suffix: string;
  /** The advisory lock that lets only one writer run at a time. */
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

const TABLE_NAME = new RegExp(`\\b(?:${Object.values(TABLES).flat().join("|")})\\b`, "g");

/** Turns the store's SQL into PostgreSQL's, and gives each declared table its schema and its suffix. */
export const toPostgresSql = (sql: string, { schema, suffix }: Scope): string =>
  sql
    .replace(/ INDEXED BY \w+/g, "")
    .replaceAll("instr(", '"position"(')
    .replace(TABLE_NAME, `${schema}.$&${suffix}`);
