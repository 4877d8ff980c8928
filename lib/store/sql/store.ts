import { FactReader } from "../../ledger/fact-reader";
import { Vocabulary } from "../../ledger/vocabulary";
import type { DeadLetterStore } from "../dead-letters";
import { Faults } from "../faults";
import type { LeaseName, Partition, Store } from "../store";
import { Terms } from "../terms";
import type { Database } from "./database";
import { SqlDeadLetterReader } from "./dead-letter-reader";
import { SqlDeadLetterWriter } from "./dead-letter-writer";
import type { Edition } from "./edition";
import { SqlJournal } from "./journal";
import { SqlLane } from "./lane";
import { SqlPartitionReader } from "./partition-reader";
import { SqlPartitionWriter } from "./partition-writer";
import { SqlRecords } from "./records";
import { readSetting } from "./settings";
import { SqlTermTable } from "./term-table";

/** Where each group of tables is. No commit spans two of these, so each may be on a server of its own. */
export interface Databases {
  /** Settings, terms, resolutions and refusals. */
  home: Database;
  records: Database;
  deadLetters: Database;
  partitions: { lane: Database; ledger: Database }[];
}

/** One thread's way into one kind of database. */
export interface Engine extends Pick<Store, "disk" | "pollMs" | "close" | "leases"> {
  /** Tells it from any other store in this process. */
  name: string;
  databases: Databases;
  /** Undefined if another process has it. While it is held, the writes of its `databases` commit only if it still is. */
  lease(name: LeaseName): Promise<{ databases: Databases; lost: AbortSignal; release(): Promise<void> } | undefined>;
}

const partitionOf = ({ lane, ledger }: Databases["partitions"][number]): Partition => ({
  lane: new SqlLane(lane),
  glance: () => new SqlPartitionReader(ledger),
  read: (work) => ledger.read((sql) => work(new SqlPartitionReader(sql))),
  write: (work, synced) =>
    ledger.write(async (sql) => {
      const writer = new SqlPartitionWriter(sql);
      const result = await work(writer);
      await writer.flush();
      return result;
    }, synced),
});

const deadLettersOf = (database: Database): DeadLetterStore =>
  Object.assign(new SqlDeadLetterReader(database), {
    read: (work) => database.read((sql) => work(new SqlDeadLetterReader(sql))),
    write: (work) => database.write((sql) => work(new SqlDeadLetterWriter(sql))),
  } satisfies Pick<DeadLetterStore, "read" | "write">);

const partsOf = ({
  partitions,
  deadLetters,
  records,
}: Databases): Pick<Store, "partitions" | "deadLetters" | "records"> => ({
  partitions: partitions.map(partitionOf),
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
    terms: new Terms(new SqlTermTable(databases.home)),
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
