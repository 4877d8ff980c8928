import { groupBy } from "../../lib/collections";
import type { LinkMessage } from "../../lib/ledger/assembly/link-messages";
import { decodeOperationRecords, writeOperationRecord } from "../../lib/store/codec/operation-record";
import { partitionForHash, traceHash } from "../../lib/store/id-index/hashes";
import { type Cycle, type Touched, touch } from "./cycle";

// A trace and an operation that it has a share in can be in different partitions. The trace's accountant commits
// a notice with the trace, and the operation's reads it later, so no commit ever spans two partitions.

const PARTITION_MESSAGES_PER_PASS = 16;

/** Takes the operations of other partitions out of `touched`, and leaves a notice for each of their accountants, with any letters. */
export async function sendPartitionMessages(
  { store, partition, ledger, progress, bytes }: Cycle,
  touched: Touched,
  linkMessages: LinkMessage[],
): Promise<void> {
  const { length } = store.partitions;
  if (length === 1) return;
  const outgoing = store.partitions.map((): Buffer[] => []);
  const others = touched.takeOut((_, hash) => partitionForHash(hash, length) !== partition);
  for (const [at, record] of others.values.entries()) {
    writeOperationRecord(bytes, record);
    outgoing[partitionForHash(others.hashes[at] as number, length)]?.push(bytes.take());
  }
  const linkMessagesByRecipient = groupBy(linkMessages, ({ to }) => partitionForHash(traceHash(to), length));
  const sentTo = (to: number): number => {
    progress.sent[to] = ++progress.row;
    return progress.row;
  };
  await ledger.putPartitionMessages(
    outgoing.flatMap((records, to) =>
      records.length || linkMessagesByRecipient.has(to)
        ? {
            row: sentTo(to),
            partition: to,
            records: Buffer.concat(records),
            linkMessages: JSON.stringify(linkMessagesByRecipient.get(to) ?? []),
          }
        : [],
    ),
  );
}

/** Touches the operations that other accountants have sent word of, drops the notices that they have read, and gives their letters. */
export async function receivePartitionMessages(
  { store, partition, ledger, progress }: Cycle,
  touched: Touched,
): Promise<LinkMessage[]> {
  const linkMessagesByRecipient: LinkMessage[][] = [];
  for (const [sender, other] of store.partitions.entries()) {
    if (sender === partition) continue;
    const reader = other.readLatest();
    const { sent, heard } = await reader.progress();
    const after = progress.heard[sender] as number;
    for (const { row, records, linkMessages } of sent[partition] === after
      ? []
      : await reader.partitionMessages(partition, after, PARTITION_MESSAGES_PER_PASS)) {
      for (const record of decodeOperationRecords(records)) touch(touched, record);
      linkMessagesByRecipient.push(JSON.parse(linkMessages));
      progress.heard[sender] = row;
    }
    await ledger.dropPartitionMessages(sender, heard[partition] as number);
  }
  return linkMessagesByRecipient.flat();
}
