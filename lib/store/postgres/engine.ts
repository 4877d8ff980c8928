import { Pool } from "pg";
import { type Database, SerialQueue, type Sql, type SqlReading } from "../sql/database";
import type { Edition } from "../sql/edition";
import type { Databases, Engine } from "../sql/store";
import { Leases } from "./leases";
import { homeScope, journalScope, LOCKS, ledgerScope, qualified, type Scope } from "./names";
import { classified, clientConfig, type Query, queryOn, transact } from "./session";
import { PostgresSql } from "./sql";

export interface ClusterLocation extends Edition {
  url: string;
  partitions: number;
}

export type Transactor = <T>(begin: string, work: (query: Query) => Promise<T>) => Promise<T>;

/** For each thread. A transaction may ask single questions, so those have connections of their own. */
const CONNECTIONS = { transactions: 4, statements: 2 };

function poolOf(url: string, max: number): Pool {
  // A connection that breaks is dropped, and whoever was using it hears why.
  const ignore = (): void => {};
  return new Pool({ ...clientConfig(url), max, connectionTimeoutMillis: 30_000 })
    .on("error", ignore)
    .on("connect", (client) => client.on("error", ignore));
}

class PostgresDatabase extends PostgresSql implements Database {
  readonly #turns = new SerialQueue();

  constructor(
    statements: Query,
    private readonly own: Scope,
    private readonly reading: Transactor,
    private readonly writing: Transactor,
    /** Runs first in every write. */
    private readonly guard = "",
  ) {
    super(statements, own);
  }

  read<T>(work: (sql: SqlReading) => Promise<T>): Promise<T> {
    return this.reading("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", (query) =>
      work(new PostgresSql(query, this.own)),
    );
  }

  write<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const begin = `BEGIN; SELECT pg_advisory_xact_lock(${LOCKS.writing}, ${this.own.lock}); ${qualified(this.guard, this.own)}`;
    return this.#turns.take(() => this.writing(begin, (query) => work(new PostgresSql(query, this.own))));
  }
}

// A shard commits before the coordinator does, and may still be at it when the coordinator has let its locks go.
// This row is on the shard, so the next writer waits there.
const FENCE = "UPDATE Setting SET value = value WHERE name = 'progress'";

export function openPostgres({ url, ledger, partitions }: ClusterLocation): Engine {
  const pools = [poolOf(url, CONNECTIONS.transactions), poolOf(url, CONNECTIONS.statements)] as const;
  const statements = queryOn(pools[1]);
  const pooled: Transactor = async (begin, work) => {
    const client = await pools[0].connect().catch((error) => Promise.reject(classified(error)));
    let broken = false;
    return transact(client, begin, work, () => {
      broken = true;
    }).finally(() => client.release(broken));
  };
  const databasesOver = (writing: Transactor): Databases => ({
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
    databases: databasesOver(pooled),
    pollMs: 100,
    async lease(name) {
      const held = await leases.take(name);
      return held && { databases: databasesOver(held.transact), lost: held.lost, release: held.release };
    },
    leases: (joining) => leases.queries(joining),
    async close() {
      await Promise.all([leases.close(), ...pools.map((pool) => pool.end())]);
    },
  };
}
