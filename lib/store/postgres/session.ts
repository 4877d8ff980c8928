import { type Client, type ClientConfig, type Pool, types } from "pg";
import { messageOf, UnavailableError } from "../../errors";
import { SerialQueue, type SqlValue } from "../sql/database";

const NUMERIC = [types.builtins.INT8, types.builtins.NUMERIC];

/** A process that freezes must not hold its locks for ever. */
export const FROZEN_MS = 30_000;

// Every statement is written for an index, and a table that has just grown has no statistics to say so.
export const PLANNING = "-c enable_seqscan=off -c enable_bitmapscan=off -c jit=off";

export const clientConfig = (url: string): ClientConfig => ({
  connectionString: url,
  fallback_application_name: "goodput",
  connectionTimeoutMillis: 10_000,
  query_timeout: 120_000,
  keepAlive: true,
  options: `${PLANNING} -c synchronous_commit=on -c idle_in_transaction_session_timeout=${FROZEN_MS} -c client_min_messages=error`,
  types: { getTypeParser: (type: number) => (NUMERIC.includes(type) ? Number : types.getTypeParser(type)) },
});

/** Errors of the connection, of a shard, of resources and of shutting down; and a ledger that was just replaced. */
const PASSING = /^(?:08|HV|53|57|58|25P03|40001|42P01|3F000)/;

/** What will pass by itself is told apart from what is wrong with a statement. */
export function classified(error: unknown): unknown {
  const { code = "", severity } = error as { code?: string; severity?: string };
  return severity === undefined || PASSING.test(code)
    ? new UnavailableError(`the database is not answering (${messageOf(error) || code})`)
    : error;
}

export type Query = (text: string, values?: unknown[]) => Promise<SqlValue[][]>;

export const queryOn =
  (client: Pick<Client | Pool, "query">): Query =>
  (text, values) =>
    (client as Client).query({ text, values, rowMode: "array" }).then(
      ({ rows }) => rows,
      (error) => Promise.reject(classified(error)),
    );

/** Runs `work` between `begin` and a commit. If it fails, `broken` is called unless the connection is fit for more. */
export async function transact<T>(
  client: Pick<Client, "query">,
  begin: string,
  work: (query: Query) => Promise<T>,
  broken: () => void,
): Promise<T> {
  const [turns, direct] = [new SerialQueue(), queryOn(client)];
  let open = true;
  const query: Query = (text, values) =>
    turns.take(() => (open ? direct(text, values) : Promise.reject(new Error("its transaction has ended"))));
  try {
    await query(begin);
    const result = await work(query);
    await query("COMMIT");
    return result;
  } catch (error) {
    open = false;
    if (error instanceof UnavailableError) broken();
    else await turns.take(() => direct("ROLLBACK")).catch(broken);
    throw error;
  }
}
