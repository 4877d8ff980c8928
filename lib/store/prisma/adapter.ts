// A Prisma driver adapter that sends Prisma's SQL through the store's own connections.
//
// Prisma's stock adapters open connections of their own. On SQLite, such a connection would block its whole thread
// while it waited for a transaction that the same thread has open. Sharing connections also gives the typed tables
// all that other writes have: synced commits, wiped deletions, the check of a lease, and the same errors.
import type {
  ArgType,
  SqlDriverAdapterFactory,
  SqlQuery,
  SqlQueryable,
  SqlResultSet,
  Transaction,
} from "@prisma/driver-adapter-utils";
import type { Database, NativeSql, SqlValue } from "../sql/database";

const ADAPTER_NAME = "goodput";
/** Values of Prisma's ColumnTypeEnum, whose package is installed only for development. */
const COLUMN_TYPES = { double: 3, text: 7 } as const;
const NUMBER_TYPES: ArgType["scalarType"][] = ["int", "bigint", "float", "boolean"];

/** libsql aborts the process if it is given anything other than an SqlValue. */
function toSqlValue(value: unknown, { scalarType }: ArgType): SqlValue {
  if (value === null) return null;
  if (NUMBER_TYPES.includes(scalarType)) return Number(value);
  if (typeof value === "string" || typeof value === "number") return value;
  throw new TypeError(`a Prisma model cannot have a field of type ${scalarType}`);
}

function toResultSet(rows: Record<string, SqlValue>[]): SqlResultSet {
  const columnNames = Object.keys(rows[0] ?? {});
  const holdsNumbers = (name: string): boolean => rows.some((row) => typeof row[name] === "number");
  return {
    columnNames,
    columnTypes: columnNames.map((name) => (holdsNumbers(name) ? COLUMN_TYPES.double : COLUMN_TYPES.text)),
    rows: rows.map((row) => Object.values(row)),
  };
}

function createQueryable({ dialect }: Database, runNative: NativeSql["runNative"]): SqlQueryable {
  const run = ({ sql, args, argTypes }: SqlQuery): ReturnType<typeof runNative> =>
    runNative(
      sql,
      args.map((value, index) => toSqlValue(value, argTypes[index] as ArgType)),
    );
  return {
    provider: dialect.name,
    adapterName: ADAPTER_NAME,
    queryRaw: async (query) => toResultSet(await run(query)),
    // Prisma wants the number of rows that changed.
    executeRaw: async (query) => (await run({ ...query, sql: `${query.sql} RETURNING 1` })).length,
  };
}

/** Keeps one `database.write` open until Prisma commits it or rolls it back. */
function startTransaction(database: Database): Promise<Transaction> {
  return new Promise((onStart, onFailure) => {
    const ended: Promise<void> = database.write(
      (sql) =>
        new Promise((commit, rollBack) =>
          onStart({
            ...createQueryable(database, (text, values) => sql.runNative(text, values)),
            // This tells Prisma not to send COMMIT and ROLLBACK statements of its own.
            options: { usePhantomQuery: true },
            commit() {
              commit();
              return ended;
            },
            rollback() {
              rollBack(new Error("the transaction was rolled back"));
              return ended.catch(() => {});
            },
          }),
        ),
    );
    ended.catch(onFailure);
  });
}

export function createAdapter(database: Database): SqlDriverAdapterFactory {
  const queryable = createQueryable(database, (text, values) =>
    text.startsWith("SELECT") ? database.runNative(text, values) : database.write((sql) => sql.runNative(text, values)),
  );
  return {
    provider: queryable.provider,
    adapterName: ADAPTER_NAME,
    connect: async () => ({
      ...queryable,
      startTransaction: () => startTransaction(database),
      getConnectionInfo: () => ({ schemaName: database.dialect.schema, supportsRelationJoins: false }),
      executeScript: () => Promise.reject(new Error("Goodput applies its migrations itself")),
      // The store closes the connections.
      dispose: async () => {},
    }),
  };
}
