import { type Client, type ClientConfig, type Pool, types } from "pg";
import { toErrorMessage, UnavailableError } from "../../errors";
import { SerialQueue, type SqlValue } from "../sql/database";

const NUMERIC_TYPES = [types.builtins.INT8, types.builtins.NUMERIC];

/** A process that freezes must not hold its locks for ever. */
export const FROZEN_MS = 30_000;

// Every statement is written to use an index, but a table that has just grown has no statistics to tell the planner so.
export const PLANNING = "-c enable_seqscan=off -c enable_bitmapscan=off -c jit=off";

export const clientConfig = (url: string): ClientConfig => ({
  connectionString: url,
  fallback_application_name: "goodput",
  connectionTimeoutMillis: 10_000,
  query_timeout: 120_000,
  keepAlive: true,
  options: `${PLANNING} -c synchronous_commit=on -c idle_in_transaction_session_timeout=${FROZEN_MS} -c client_min_messages=error`,
  types: { getTypeParser: (type: number) => (NUMERIC_TYPES.includes(type) ? Number : types.getTypeParser(type)) },
});

/**
 * These codes mean a failed connection or shard, a lack of resources, a shutdown, or a ledger that was just replaced.
 */
const TEMPORARY_CODES = /^(?:08|HV|53|57|58|25P03|40001|42P01|3F000)/;

/** Turns a temporary failure into an UnavailableError. An error in the statement itself is returned unchanged. */
export function classifyError(error: unknown): unknown {
  const { code = "", severity } = error as { code?: string; severity?: string };
  return severity === undefined || TEMPORARY_CODES.test(code)
    ? new UnavailableError(`the database is not answering (${toErrorMessage(error) || code})`)
    : error;
}

/** Rows are arrays, unless the caller asks for objects that are keyed by column name. */
export type Query = (text: string, values?: unknown[], rowShape?: "objects") => Promise<SqlValue[][]>;

/** Runs `work` in a transaction that the SQL in `begin` starts. */
export type Transactor = <T>(begin: string, work: (query: Query) => Promise<T>) => Promise<T>;

export const createQuery =
  (client: Pick<Client | Pool, "query">): Query =>
  (text, values, rowShape) =>
    (client as Client).query({ text, values, ...(!rowShape && { rowMode: "array" }) }).then(
      ({ rows }) => rows,
      (error) => Promise.reject(classifyError(error)),
    );

/**
 * Runs `work` between `begin` and a commit. After a failure, calls `onBroken` if the connection cannot be used again.
 */
export async function transact<T>(
  client: Pick<Client, "query">,
  begin: string,
  work: (query: Query) => Promise<T>,
  onBroken: () => void,
): Promise<T> {
  const [queue, direct] = [new SerialQueue(), createQuery(client)];
  let open = true;
  const query: Query = (...request) =>
    queue.run(() => (open ? direct(...request) : Promise.reject(new Error("its transaction has ended"))));
  try {
    await query(begin);
    const result = await work(query);
    await query("COMMIT");
    return result;
  } catch (error) {
    open = false;
    if (error instanceof UnavailableError) onBroken();
    else await queue.run(() => direct("ROLLBACK")).catch(onBroken);
    throw error;
  }
}
