import type { FactReader } from "../ledger/facts/fact-reader";
import type { DeadLetterStore } from "./dead-letters/store";
import type { Faults } from "./faults";
import type { Journal } from "./journal/journal";
import type { Partition } from "./partition";
import type { TypedTables } from "./prisma/tables";
import type { RecordStore } from "./records";
import type { StringCache } from "./strings";

// Everything that Goodput asks of a database. Every call is asynchronous, and calls on bulk data take a batch. Times
// are epoch microseconds, unless a type says otherwise.

export interface Store extends TypedTables {
  journal: Journal;
  strings: StringCache;
  /** Reads journal blocks under the ledger's counting rules. */
  facts: FactReader;
  /** Each partition holds the spans, traces and operations whose ids hash to that partition. */
  partitions: Partition[];
  deadLetters: DeadLetterStore;
  records: RecordStore;
  faults: Faults;
  /** Only a data directory has this. PostgreSQL manages its own files. */
  disk?: Disk;
  /** How long to wait between checks for new data. */
  pollMs: number;
  /**
   * Takes the sole right to write a partition's ledger, or to run the scheduler or the forwarder. Returns undefined if another process
   * holds the lease.
   */
  lease(name: LeaseName): Promise<Lease | undefined>;
  /**
   * Returns the leases that are held, and the number of processes that want a share of the leases. With `joining`, this
   * process is counted among them from now on.
   */
  leases(joining: boolean): Promise<{ held: LeaseName[]; sharers: number }>;
  /** Returns false once another process has begun a new ledger. */
  isCurrent(): Promise<boolean>;
  close(): Promise<void>;
}

export interface Disk {
  /** Returns three sizes in bytes: the data, the most that the data could grow to at present, and the whole disk. */
  measure(): Promise<{ used: number; room: number; capacity: number }>;
  /** Wipes the copies of deleted names that are left in indexes and write-ahead logs. */
  wipeDeleted(): Promise<void>;
  /** Gives a little free space back to the file system. Returns true if there may be more to give back. */
  reclaim(): Promise<boolean>;
}

export const NAMED_LEASES = ["scheduler", "forwarder"] as const;
export type LeaseName = number | (typeof NAMED_LEASES)[number];

export interface Lease {
  /** A write through this store commits only while the lease is held. */
  store: Store;
  lost: AbortSignal;
  release(): Promise<void>;
}
