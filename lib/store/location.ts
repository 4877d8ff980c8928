// Says where a store is, from the address that a user gives to the location that a thread opens.
import type { Rules } from "../ledger/rules/counting-rules";
import type { ClusterLocation } from "./postgres/engine";
import type { DirectoryLocation } from "./sqlite/engine";

export interface StoreAddress {
  data: string;
  /** A PostgreSQL URL. If it is given, the data directory is not used. */
  database?: string;
  /** The number of partitions that a new database gets. */
  partitions?: number;
}

/** Where a store is and how it is counted, in a form that can be sent to another thread. */
export type Location = DirectoryLocation | ClusterLocation;

/** One process's handle on a data directory or a PostgreSQL database. */
export interface StoreHandle {
  /**
   * Brings the store up to date. Without `wanted`, the counting rules stay as they were.
   * With `afresh`, every span is counted again.
   */
  prepare(wanted?: Rules, afresh?: boolean): Promise<Location>;
  /** Call this once the process has no earlier ledger open. */
  dropOtherLedgers(): Promise<void>;
  release(): Promise<void>;
}

/** A store as it was found. If `isCurrent` is false, this release can query the store only after `prepare`. */
export interface FoundStore {
  location: Location;
  isCurrent: boolean;
}
