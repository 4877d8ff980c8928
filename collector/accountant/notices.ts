import { groupBy } from "../../lib/collections";
import type { Letter } from "../../lib/ledger/letters";
import { decodeDossiers, writeDossier } from "../../lib/store/codec/dossier";
import { partitionOf, traceHash } from "../../lib/store/keys";
import { type Touched, type Turn, touch } from "./turn";

// A trace and an operation that it has a share in can be in different partitions. The trace's accountant commits
// a notice with the trace, and the operation's reads it later, so no commit ever spans two partitions.

const NOTICES_PER_PASS = 16;

/** Takes the operations of other partitions out of `touched`, and leaves a notice for each of their accountants, with any letters. */
export async function sendNotices(
  { store, partition, ledger, progress, bytes }: Turn,
  touched: Touched,
  letters: Letter[],
): Promise<void> {
  const { length } = store.partitions;
  if (length === 1) return;
  const outgoing = store.partitions.map((): Buffer[] => []);
  const others = touched.takeOut((_, hash) => partitionOf(hash, length) !== partition);
  for (const [at, dossier] of others.values.entries()) {
    writeDossier(bytes, dossier);
    outgoing[partitionOf(others.hashes[at] as number, length)]?.push(bytes.take());
  }
  const mail = groupBy(letters, ({ to }) => partitionOf(traceHash(to), length));
  const sentTo = (to: number): number => {
    progress.sent[to] = ++progress.row;
    return progress.row;
  };
  await ledger.putNotices(
    outgoing.flatMap((dossiers, to) =>
      dossiers.length || mail.has(to)
        ? {
            row: sentTo(to),
            partition: to,
            dossiers: Buffer.concat(dossiers),
            letters: JSON.stringify(mail.get(to) ?? []),
          }
        : [],
    ),
  );
}

/** Touches the operations that other accountants have sent word of, drops the notices that they have read, and gives their letters. */
export async function hearNotices({ store, partition, ledger, progress }: Turn, touched: Touched): Promise<Letter[]> {
  const mail: Letter[][] = [];
  for (const [sender, other] of store.partitions.entries()) {
    if (sender === partition) continue;
    const reader = other.glance();
    const { sent, heard } = await reader.progress();
    const after = progress.heard[sender] as number;
    for (const { row, dossiers, letters } of sent[partition] === after
      ? []
      : await reader.notices(partition, after, NOTICES_PER_PASS)) {
      for (const dossier of decodeDossiers(dossiers)) touch(touched, dossier);
      mail.push(JSON.parse(letters));
      progress.heard[sender] = row;
    }
    await ledger.dropNotices(sender, heard[partition] as number);
  }
  return mail.flat();
}
