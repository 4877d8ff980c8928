import type { Partition } from "../partition";
import { createPartitionReader } from "../tables/reader";
import type { PartitionWithTables } from "../tables/tables";
import type { Database } from "./database";
import { SqlJournalPartition } from "./journal-partition";
import { SqlTableReader } from "./table-reader";
import { SqlTableWriter } from "./table-writer";

export function openPartition({ journal, ledger }: { journal: Database; ledger: Database }): Partition {
  const partition: PartitionWithTables = {
    journal: new SqlJournalPartition(journal),
    readLatest: () => createPartitionReader(partition.readLatestTables()),
    read: (work) => partition.readTables((tables) => work(createPartitionReader(tables))),
    readLatestTables: () => new SqlTableReader(ledger),
    readTables: (work) => ledger.read((sql) => work(new SqlTableReader(sql))),
    write: (work, synced) =>
      ledger.write(async (sql) => {
        const writer = new SqlTableWriter(sql);
        const result = await work(writer);
        await writer.flush();
        return result;
      }, synced),
  };
  return partition;
}
