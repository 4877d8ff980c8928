import { UserError } from "../errors";
import type { Rules } from "../ledger/rules";
import type { ClusterLocation } from "./postgres/engine";
import { type Engine, storeOn } from "./sql/store";
import { DataDirectory } from "./sqlite/directory";
import { type DirectoryLocation, openSqlite } from "./sqlite/engine";
import type { Store } from "./store";

/** Where a store is and how it is counted, in a form that can be sent to another thread. */
export type Location = DirectoryLocation | ClusterLocation;

/** A data directory or a PostgreSQL database, as one process has it. */
export interface Place {
  /** Brings it up to date. Without `wanted`, its rules stay as they were. With `afresh`, every span is counted again. */
  prepare(wanted?: Rules, afresh?: boolean): Promise<Location>;
  /** Call once this process has no earlier ledger open. */
  dropOtherLedgers(): Promise<void>;
  release(): Promise<void>;
}

export interface Whereabouts {
  data: string;
  /** A PostgreSQL URL, which takes the directory's place. */
  database?: string;
  /** For a database that is new. */
  partitions?: number;
}

// PostgreSQL's client is loaded only when it is used.

export async function claim({ data, database, partitions }: Whereabouts): Promise<Place> {
  if (database && !/^postgres(?:ql)?:\/\//.test(database))
    throw new UserError("--database takes a URL such as postgres://user:password@host/goodput.");
  return database ? new (await import("./postgres/cluster")).Cluster(database, partitions) : new DataDirectory(data);
}

export async function openEngine(location: Location): Promise<Engine> {
  return "url" in location ? (await import("./postgres/engine")).openPostgres(location) : openSqlite(location);
}

export const openStore = async (location: Location): Promise<Store> => storeOn(await openEngine(location), location);
