// Builds a Store from an Engine. The code in this folder is shared by SQLite and PostgreSQL.
import { FactReader } from "../../ledger/facts/fact-reader";
import { Vocabulary } from "../../ledger/facts/vocabulary";
import { SqlDeadLetterReader } from "../dead-letters/sql-reader";
import { SqlDeadLetterWriter } from "../dead-letters/sql-writer";
import type { DeadLetterStore } from "../dead-letters/store";
import { Faults } from "../faults";
import { openTypedTables, type TypedTables } from "../prisma/tables";
import type { LeaseName, Store } from "../store";
import { StringCache } from "../strings";
import type { Database } from "./database";
import type { Edition } from "./edition";
import { SqlJournal } from "./journal";
import { openPartition } from "./partition";
import { SqlRecords } from "./records";
import { readSetting } from "./settings";
import { SqlStringTable } from "./string-table";

/** Says where each group of tables is. No commit spans two groups, so each group may be on a server of its own. */
export interface Databases {
  /** Settings, interned strings, resolutions and refusals. */
  home: Database;
  /** Records and the typed tables. */
  records: Database;
  deadLetters: Database;
  partitions: { journal: Database; ledger: Database }[];
}

/** One thread's connections to one kind of database. */
export interface Engine extends Pick<Store, "disk" | "pollMs" | "close" | "leases"> {
  /** The name distinguishes this store from any other store in the process. */
  name: string;
  databases: Databases;
  /**
   * Returns undefined if another process holds the lease. A write to the returned `databases` commits only while the
   * lease is held.
   */
  lease(name: LeaseName): Promise<{ databases: Databases; lost: AbortSignal; release(): Promise<void> } | undefined>;
}

const openDeadLetters = (database: Database): DeadLetterStore =>
  Object.assign(new SqlDeadLetterReader(database), {
    read: (work) => database.read((sql) => work(new SqlDeadLetterReader(sql))),
    write: (work) => database.write((sql) => work(new SqlDeadLetterWriter(sql))),
  } satisfies Pick<DeadLetterStore, "read" | "write">);

/** Opens the parts of a store whose writes a lease can guard. */
const openLeasedParts = ({
  partitions,
  deadLetters,
  records,
}: Databases): Pick<Store, "partitions" | "deadLetters" | "records"> & TypedTables => ({
  ...openTypedTables(records),
  partitions: partitions.map(openPartition),
  deadLetters: openDeadLetters(deadLetters),
  records: new SqlRecords(records),
});

export async function createStore(engine: Engine, { rules, ledger }: Edition): Promise<Store> {
  const { databases, disk, pollMs, leases } = engine;
  const maskKey = Buffer.from((await readSetting(databases.home, "maskKey")) as string, "hex");
  const faults = new Faults(engine.name);
  const store: Store = {
    ...openLeasedParts(databases),
    journal: new SqlJournal(databases.home, maskKey),
    strings: new StringCache(new SqlStringTable(databases.home)),
    facts: new FactReader(new Vocabulary(rules.mapping)),
    faults,
    disk,
    pollMs,
    leases,
    async lease(name) {
      const held = await engine.lease(name);
      return (
        held && { store: { ...store, ...openLeasedParts(held.databases) }, lost: held.lost, release: held.release }
      );
    },
    isCurrent: async () => (await readSetting(databases.home, "ledger")) === ledger,
    async close() {
      faults.close();
      await engine.close();
    },
  };
  return store;
}
