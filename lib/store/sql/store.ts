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

/** Where each group of tables is. No commit spans two of these, so each may be on a server of its own. */
export interface Databases {
  /** Settings, terms, resolutions and refusals. */
  home: Database;
  records: Database;
  deadLetters: Database;
  partitions: { journal: Database; ledger: Database }[];
}

/** One thread's way into one kind of database. */
export interface Engine extends Pick<Store, "disk" | "pollMs" | "close" | "leases"> {
  /** Tells it from any other store in this process. */
  name: string;
  databases: Databases;
  /** Undefined if another process has it. While it is held, the writes of its `databases` commit only if it still is. */
  lease(name: LeaseName): Promise<{ databases: Databases; lost: AbortSignal; release(): Promise<void> } | undefined>;
}

const deadLettersOf = (database: Database): DeadLetterStore =>
  Object.assign(new SqlDeadLetterReader(database), {
    read: (work) => database.read((sql) => work(new SqlDeadLetterReader(sql))),
    write: (work) => database.write((sql) => work(new SqlDeadLetterWriter(sql))),
  } satisfies Pick<DeadLetterStore, "read" | "write">);

const partsOf = ({
  partitions,
  deadLetters,
  records,
}: Databases): Pick<Store, "partitions" | "deadLetters" | "records"> & TypedTables => ({
  ...openTypedTables(records),
  partitions: partitions.map(openPartition),
  deadLetters: deadLettersOf(deadLetters),
  records: new SqlRecords(records),
});

export async function storeOn(engine: Engine, { rules, ledger }: Edition): Promise<Store> {
  const { databases, disk, pollMs, leases } = engine;
  const maskKey = Buffer.from((await readSetting(databases.home, "maskKey")) as string, "hex");
  const faults = new Faults(engine.name);
  const store: Store = {
    ...partsOf(databases),
    journal: new SqlJournal(databases.home, maskKey),
    strings: new StringCache(new SqlStringTable(databases.home)),
    facts: new FactReader(new Vocabulary(rules.mapping)),
    faults,
    disk,
    pollMs,
    leases,
    async lease(name) {
      const held = await engine.lease(name);
      return held && { store: { ...store, ...partsOf(held.databases) }, lost: held.lost, release: held.release };
    },
    isCurrent: async () => (await readSetting(databases.home, "ledger")) === ledger,
    async close() {
      faults.close();
      await engine.close();
    },
  };
  return store;
}
