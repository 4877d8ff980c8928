import { UserError } from "../errors";
import type { Rules } from "../ledger/rules/counting-rules";
import type { Cluster } from "./postgres/cluster";
import type { ClusterLocation } from "./postgres/engine";
import { type Engine, storeOn } from "./sql/store";
import { DataDirectory, storedInDirectory } from "./sqlite/directory";
import { type DirectoryLocation, openSqlite } from "./sqlite/engine";
import type { Store } from "./store";

/** Where a store is and how it is counted, in a form that can be sent to another thread. */
export type Location = DirectoryLocation | ClusterLocation;

/** A data directory or a PostgreSQL database, as one process has it. */
export interface StoreHandle {
  /** Brings it up to date. Without `wanted`, its rules stay as they were. With `afresh`, every span is counted again. */
  prepare(wanted?: Rules, afresh?: boolean): Promise<Location>;
  /** Call once this process has no earlier ledger open. */
  dropOtherLedgers(): Promise<void>;
  release(): Promise<void>;
}

/** A store as it was found. Unless it `isCurrent`, this release can answer from it only after `prepare`. */
export interface FoundStore {
  location: Location;
  isCurrent: boolean;
}

export interface StoreAddress {
  data: string;
  /** A PostgreSQL URL, which takes the directory's place. */
  database?: string;
  /** For a database that is new. */
  partitions?: number;
}

// PostgreSQL's client is loaded only when it is used.

async function clusterAt(database: string, partitions: number | undefined): Promise<Cluster> {
  if (!/^postgres(?:ql)?:\/\//.test(database))
    throw new UserError("--database takes a URL such as postgres://user:password@host/goodput.");
  return new (await import("./postgres/cluster")).Cluster(database, partitions);
}

export const claimStore = async ({ data, database, partitions }: StoreAddress): Promise<StoreHandle> =>
  database ? clusterAt(database, partitions) : new DataDirectory(data);

/** Looks at a store and changes nothing, whoever holds it. Undefined if there is none yet. */
export const findStore = async ({ data, database }: StoreAddress): Promise<FoundStore | undefined> =>
  database ? (await clusterAt(database, undefined)).stored() : storedInDirectory(data);

export async function openEngine(location: Location): Promise<Engine> {
  return "url" in location ? (await import("./postgres/engine")).openPostgres(location) : openSqlite(location);
}

export const openStore = async (location: Location): Promise<Store> => storeOn(await openEngine(location), location);
