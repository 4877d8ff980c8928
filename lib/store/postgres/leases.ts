import { Client } from "pg";
import { SerialQueue } from "../sql/database";
import type { LeaseName, Store } from "../store";
import type { Transactor } from "./engine";
import { LOCKS } from "./names";
import { classified, clientConfig, FROZEN_MS, type Query, queryOn, transact } from "./session";

const SCHEDULER = 1_000_000;
const PING_MS = 2000;

/** A connection that holds an advisory lock. What it writes cannot outlive the lock, as both end with the session. */
interface Held {
  transact: Transactor;
  lost: AbortSignal;
  release(): Promise<void>;
}

async function hold(url: string, lock: string): Promise<Held | undefined> {
  const client = new Client(clientConfig(url));
  const [losing, turns, query] = [new AbortController(), new SerialQueue(), queryOn(client)];
  const release = (): Promise<void> => {
    losing.abort();
    return client.end();
  };
  client.on("error", release).on("end", () => losing.abort());
  try {
    await client.connect().catch((error) => Promise.reject(classified(error)));
    await query(`SET idle_session_timeout = ${FROZEN_MS}`);
    if (!(await query(`SELECT ${lock}`))[0]?.[0]) return void (await release());
  } catch (error) {
    await release();
    throw error;
  }
  const ping = setInterval(() => turns.take(() => query("SELECT 1")).catch(release), PING_MS).unref();
  losing.signal.addEventListener("abort", () => clearInterval(ping));
  return {
    lost: losing.signal,
    release,
    transact: (begin, work) => turns.take(() => transact(client, begin, work, release)),
  };
}

/** Who does what is settled by PostgreSQL's locks alone, and who is there by looking at them. */
export class Leases {
  #presence: Held | undefined;

  constructor(
    private readonly url: string,
    private readonly query: Query,
  ) {}

  take(name: LeaseName): Promise<Held | undefined> {
    return hold(this.url, `pg_try_advisory_lock(${LOCKS.leases}, ${name === "scheduler" ? SCHEDULER : name})`);
  }

  async queries(joining: boolean): ReturnType<Store["leases"]> {
    if (joining && this.#presence?.lost.aborted !== false)
      this.#presence = await hold(this.url, `pg_try_advisory_lock_shared(${LOCKS.sharers}, 0)`);
    const here = "(SELECT oid FROM pg_database WHERE datname = current_database())";
    const locks = await this.query(
      `SELECT classid, objid FROM pg_locks WHERE locktype = 'advisory' AND database = ${here}`,
    );
    return {
      held: locks.flatMap(([kind, key]) =>
        kind !== LOCKS.leases ? [] : key === SCHEDULER ? "scheduler" : (key as number),
      ),
      sharers: locks.filter(([kind]) => kind === LOCKS.sharers).length,
    };
  }

  async close(): Promise<void> {
    await this.#presence?.release();
  }
}
