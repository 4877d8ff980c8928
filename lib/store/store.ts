import type { FactReader } from "../ledger/facts/fact-reader";
import type { DeadLetterStore } from "./dead-letters/store";
import type { Faults } from "./faults";
import type { Journal } from "./journal/journal";
import type { Partition } from "./partition";
import type { TypedTables } from "./prisma/tables";
import type { RecordStore } from "./records";
import type { StringCache } from "./strings";

// The whole of what Goodput asks of a database. Every call is asynchronous and takes a batch.
// Times are epoch microseconds.

export interface Store extends TypedTables {
  journal: Journal;
  strings: StringCache;
  /** Reads blocks under the rules that the ledger is counted by. */
  facts: FactReader;
  /** Each holds the spans, traces and operations whose ids hash to it. */
  partitions: Partition[];
  deadLetters: DeadLetterStore;
  records: RecordStore;
  faults: Faults;
  /** Only where the files are Goodput's own. */
  disk?: Disk;
  /** How long to rest between looks for news. */
  pollMs: number;
  /** The sole right to keep a partition's books, or to do the keeper's work. Undefined if another process has it. */
  lease(name: LeaseName): Promise<Lease | undefined>;
  /** Which leases are held, and how many processes want a share of them. With `joining`, this is one of those. */
  leases(joining: boolean): Promise<{ held: LeaseName[]; sharers: number }>;
  /** False once another process has begun a new ledger. */
  isCurrent(): Promise<boolean>;
  close(): Promise<void>;
}

export interface Disk {
  /** In bytes: what the data takes, the most that it could take just now, and the size of the whole disk. */
  measure(): Promise<{ used: number; room: number; capacity: number }>;
  /** Wipes the copies of deleted names that are left in indexes and write-ahead logs. */
  wipeDeleted(): Promise<void>;
  /** Returns a little free space to the file system. Says whether there may be more. */
  reclaim(): Promise<boolean>;
}

export type LeaseName = number | "scheduler";

export interface Lease {
  /** What is written through this commits only while the lease is held. */
  store: Store;
  lost: AbortSignal;
  release(): Promise<void>;
}
