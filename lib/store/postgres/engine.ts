import { Pool } from "pg";
import { type Database, SerialQueue, type Sql, type SqlReading } from "../sql/database";
import type { Edition } from "../sql/edition";
import type { Databases, Engine } from "../sql/store";
import { Leases } from "./leases";
import { homeScope, journalScope, LOCKS, ledgerScope, type Scope, toPostgresSql } from "./names";
import { classifyError, clientConfig, createQuery, type Query, type Transactor, transact } from "./session";
import { PostgresSql } from "./sql";

export interface ClusterLocation extends Edition {
  url: string;
  partitions: number;
}

/**
 * These limits apply to each thread. Code in a transaction may also make single queries, so those have a pool of their
 * own.
 */
const CONNECTIONS = { transactions: 4, statements: 2 };

function createPool(url: string, max: number): Pool {
  // The pool drops a connection that breaks, and the query that was using the connection fails with the reason.
  const ignore = (): void => {};
  return new Pool({ ...clientConfig(url), max, connectionTimeoutMillis: 30_000 })
    .on("error", ignore)
    .on("connect", (client) => client.on("error", ignore));
}

class PostgresDatabase extends PostgresSql implements Database {
  readonly dialect: Database["dialect"];
  readonly #writes = new SerialQueue();

  constructor(
    statements: Query,
    private readonly tables: Scope,
    private readonly reading: Transactor,
    private readonly writing: Transactor,
    /** This SQL runs first in every write. */
    private readonly guard = "",
  ) {
    super(statements, tables);
    this.dialect = { name: "postgres", schema: tables.schema };
  }

  read<T>(work: (sql: SqlReading) => Promise<T>): Promise<T> {
    return this.reading("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", (query) =>
      work(new PostgresSql(query, this.tables)),
    );
  }

  write<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const begin = `BEGIN; SELECT pg_advisory_xact_lock(${LOCKS.writing}, ${this.tables.lock}); ${toPostgresSql(this.guard, this.tables)}`;
    return this.#writes.run(() => this.writing(begin, (query) => work(new PostgresSql(query, this.tables))));
  }
}

// A shard commits before the coordinator does, and may still be committing after the coordinator has released its
// locks. This statement updates a row on the shard, so the next writer waits there until that commit ends.
const FENCE = "UPDATE Setting SET value = value WHERE name = 'progress'";

export function openPostgres({ url, ledger, partitions }: ClusterLocation): Engine {
  const pools = [createPool(url, CONNECTIONS.transactions), createPool(url, CONNECTIONS.statements)] as const;
  const statements = createQuery(pools[1]);
  const pooled: Transactor = async (begin, work) => {
    const client = await pools[0].connect().catch((error) => Promise.reject(classifyError(error)));
    let broken = false;
    return transact(client, begin, work, () => {
      broken = true;
    }).finally(() => client.release(broken));
  };
  const createDatabases = (writing: Transactor): Databases => ({
    home: new PostgresDatabase(statements, homeScope(), pooled, pooled),
    records: new PostgresDatabase(statements, homeScope(1), pooled, writing),
    deadLetters: new PostgresDatabase(statements, homeScope(2), pooled, writing),
    partitions: Array.from({ length: partitions }, (_, index) => ({
      journal: new PostgresDatabase(statements, journalScope(index), pooled, pooled),
      ledger: new PostgresDatabase(statements, ledgerScope(ledger, index), pooled, writing, FENCE),
    })),
  });
  const leases = new Leases(url, statements);
  return {
    name: url,
    databases: createDatabases(pooled),
    pollMs: 100,
    async lease(name) {
      const held = await leases.take(name);
      return held && { databases: createDatabases(held.transact), lost: held.lost, release: held.release };
    },
    leases: (joining) => leases.list(joining),
    async close() {
      await Promise.all([leases.close(), ...pools.map((pool) => pool.end())]);
    },
  };
}
