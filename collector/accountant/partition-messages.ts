// A trace and an operation that it has a share in can be in different partitions. The trace's accountant commits a
// message together with the trace, and the operation's accountant reads the message later. So no commit ever needs
// two partitions.

import { groupBy } from "../../lib/collections";
import type { LinkMessage } from "../../lib/ledger/assembly/link-messages";
import { partitionForHash, traceHash } from "../../lib/store/hashes";
import type { OperationRecord, PartitionMessage } from "../../lib/store/stored";
import { addChange, type ChangedOperations } from "./changed-operations";
import type { Cycle } from "./cycle";

const MESSAGES_PER_PASS = 16;

/** Removes the operations of other partitions from `changed`, and sends them and the link messages to their partitions. */
export async function sendPartitionMessages(
  { store, partition, ledger }: Cycle,
  changed: ChangedOperations,
  linkMessages: LinkMessage[],
): Promise<void> {
  const { length } = store.partitions;
  if (length === 1) return;
  const changesByPartition = store.partitions.map((): OperationRecord[] => []);
  const others = changed.extract((_, hash) => partitionForHash(hash, length) !== partition);
  for (const [at, change] of others.values.entries())
    changesByPartition[partitionForHash(others.hashes[at] as number, length)]?.push(change);
  const linksByPartition = groupBy(linkMessages, ({ to }) => partitionForHash(traceHash(to), length));

  const messages = new Map<number, PartitionMessage>();
  for (const [recipient, changes] of changesByPartition.entries())
    if (changes.length > 0 || linksByPartition.has(recipient))
      messages.set(recipient, { changes, linkMessages: linksByPartition.get(recipient) ?? [] });
  await ledger.messages.send(messages);
}

/**
 * Adds to `changed` what other partitions have sent, and returns their link messages. It also discards this
 * partition's messages that their recipients have read.
 */
export async function receivePartitionMessages(
  { store, partition, ledger, progress }: Cycle,
  changed: ChangedOperations,
): Promise<LinkMessage[]> {
  const received: LinkMessage[][] = [];
  for (const [sender, other] of store.partitions.entries()) {
    if (sender === partition) continue;
    const reader = other.readLatest();
    const { sent, heard } = await reader.progress();
    const after = progress.heard[sender] as number;
    const messages = sent[partition] === after ? [] : await reader.readMessages(partition, after, MESSAGES_PER_PASS);
    for (const { id, changes, linkMessages } of messages) {
      for (const change of changes) addChange(changed, change);
      received.push(linkMessages);
      progress.heard[sender] = id;
    }
    await ledger.messages.discard(sender, heard[partition] as number);
  }
  return received.flat();
}
