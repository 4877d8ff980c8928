import type { Partition } from "../partition";
import type { Database } from "./database";
import { SqlJournalPartition } from "./journal-partition";
import { SqlPartitionReader } from "./partition-reader";
import { SqlPartitionWriter } from "./partition-writer";

export const openPartition = ({ journal, ledger }: { journal: Database; ledger: Database }): Partition => ({
  journal: new SqlJournalPartition(journal),
  readLatest: () => new SqlPartitionReader(ledger),
  read: (work) => ledger.read((sql) => work(new SqlPartitionReader(sql))),
  write: (work, synced) =>
    ledger.write(async (sql) => {
      const writer = new SqlPartitionWriter(sql);
      const result = await work(writer);
      await writer.flush();
      return result;
    }, synced),
});
