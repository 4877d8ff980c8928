import { Client } from "pg";
import { SerialQueue } from "../sql/database";
import { type LeaseName, NAMED_LEASES, type Store } from "../store";
import { LOCKS } from "./names";
import { classifyError, clientConfig, createQuery, FROZEN_MS, type Query, type Transactor, transact } from "./session";

/** The key of a partition's lease is the partition's number. The keys of the named leases begin here. */
const FIRST_NAMED_KEY = 1_000_000;
const PING_MS = 2000;

/**
 * A connection that holds an advisory lock. The lock ends with the session, so no write on this connection can outlive
 * the lock.
 */
interface HeldLock {
  transact: Transactor;
  lost: AbortSignal;
  release(): Promise<void>;
}

async function holdLock(url: string, lock: string): Promise<HeldLock | undefined> {
  const client = new Client(clientConfig(url));
  const [losing, queue, query] = [new AbortController(), new SerialQueue(), createQuery(client)];
  const release = (): Promise<void> => {
    losing.abort();
    return client.end();
  };
  client.on("error", release).on("end", () => losing.abort());
  try {
    await client.connect().catch((error) => Promise.reject(classifyError(error)));
    await query(`SET idle_session_timeout = ${FROZEN_MS}`);
    if (!(await query(`SELECT ${lock}`))[0]?.[0]) return void (await release());
  } catch (error) {
    await release();
    throw error;
  }
  const ping = setInterval(() => queue.run(() => query("SELECT 1")).catch(release), PING_MS).unref();
  losing.signal.addEventListener("abort", () => clearInterval(ping));
  return {
    lost: losing.signal,
    release,
    transact: (begin, work) => queue.run(() => transact(client, begin, work, release)),
  };
}

/**
 * PostgreSQL's advisory locks alone decide which process does which work. They also show which processes are present.
 */
export class Leases {
  #presence: HeldLock | undefined;

  constructor(
    private readonly url: string,
    private readonly query: Query,
  ) {}

  take(name: LeaseName): Promise<HeldLock | undefined> {
    const key = typeof name === "number" ? name : FIRST_NAMED_KEY + NAMED_LEASES.indexOf(name);
    return holdLock(this.url, `pg_try_advisory_lock(${LOCKS.leases}, ${key})`);
  }

  async list(joining: boolean): ReturnType<Store["leases"]> {
    if (joining && this.#presence?.lost.aborted !== false)
      this.#presence = await holdLock(this.url, `pg_try_advisory_lock_shared(${LOCKS.sharers}, 0)`);
    const here = "(SELECT oid FROM pg_database WHERE datname = current_database())";
    const locks = await this.query(
      `SELECT classid, objid FROM pg_locks WHERE locktype = 'advisory' AND database = ${here}`,
    );
    return {
      held: locks.flatMap(([kind, key]) =>
        kind !== LOCKS.leases ? [] : (NAMED_LEASES[(key as number) - FIRST_NAMED_KEY] ?? (key as number)),
      ),
      sharers: locks.filter(([kind]) => kind === LOCKS.sharers).length,
    };
  }

  async close(): Promise<void> {
    await this.#presence?.release();
  }
}
