import { UserError } from "../errors";
import type { FoundStore, Location, StoreAddress, StoreHandle } from "./location";
import type { Cluster } from "./postgres/cluster";
import { createStore, type Engine } from "./sql/store";
import { DataDirectory, findInDirectory } from "./sqlite/directory";
import { openSqlite } from "./sqlite/engine";
import type { Store } from "./store";

export type { Location, StoreAddress, StoreHandle };

// PostgreSQL's client is loaded only when it is used.

async function openCluster(database: string, partitions: number | undefined): Promise<Cluster> {
  if (!/^postgres(?:ql)?:\/\//.test(database))
    throw new UserError("--database takes a URL such as postgres://user:password@host/goodput.");
  return new (await import("./postgres/cluster")).Cluster(database, partitions);
}

export const claimStore = async ({ data, database, partitions }: StoreAddress): Promise<StoreHandle> =>
  database ? openCluster(database, partitions) : new DataDirectory(data);

/**
 * Looks at a store without changing it, even if another process holds it. Returns undefined if there is no store yet.
 */
export const findStore = async ({ data, database }: StoreAddress): Promise<FoundStore | undefined> =>
  database ? (await openCluster(database, undefined)).find() : findInDirectory(data);

export async function openEngine(location: Location): Promise<Engine> {
  return "url" in location ? (await import("./postgres/engine")).openPostgres(location) : openSqlite(location);
}

export const openStore = async (location: Location): Promise<Store> =>
  createStore(await openEngine(location), location);
