import { groupBy } from "../../lib/collections";
import type { LinkMessage } from "../../lib/ledger/assembly/link-messages";
import type { StoredTrace } from "../../lib/store/codec/facts";
import { decodeOperationRecords, writeOperationRecord } from "../../lib/store/codec/operation-record";
import { encodeRemovals } from "../../lib/store/codec/rows";
import { traceHash } from "../../lib/store/id-index/hashes";
import { decodeTraces } from "../../lib/store/traces";
import type { Arrivals } from "./arrivals";
import { type Cycle, type Touched, touch } from "./cycle";
import type { DeferredWork, LargeGroup } from "./large-groups";
import { putTraces } from "./update-traces";

// What waits for a giant is listed in notices that a partition leaves for itself. So it outlasts a crash, and counts
// as backlog. Such a notice has, in place of letters, the rows of pieces: traces that no key leads to.

const PARTITION_MESSAGES_TOGETHER = 256;

async function leave(cycle: Cycle, deferredList: Map<LargeGroup, DeferredWork>): Promise<void> {
  const { ledger, partition, progress, bytes, largeGroups } = cycle;
  if (deferredList.size === 0) return;
  const row = ++progress.row;
  for (const [largeGroup, deferred] of deferredList) {
    largeGroups.add(largeGroup, deferred, row);
    for (const news of deferred.news) writeOperationRecord(bytes, news);
  }
  const linkMessages = JSON.stringify([...deferredList.values()].flatMap(({ pieces }) => pieces));
  await ledger.putPartitionMessages([{ row, partition, records: bytes.take(), linkMessages }]);
  progress.sent[partition] = row;
}

/** Takes out the spans and letters of giant traces, and gives the other letters. */
export async function deferTraces(
  cycle: Cycle,
  arrivals: Arrivals,
  linkMessages: LinkMessage[],
): Promise<LinkMessage[]> {
  const linkMessagesByRecipient = groupBy(linkMessages, ({ to }) => to);
  const largeGroups = cycle.largeGroups.all.filter(
    ({ hash, name }) => arrivals.get(hash, name) || linkMessagesByRecipient.has(name),
  );
  if (largeGroups.length === 0) return linkMessages;
  const pieces = largeGroups.map(
    ({ hash, name }): StoredTrace => ({
      row: ++cycle.progress.row,
      traceId: name,
      leftIn: 0,
      facts: arrivals.get(hash, name) ?? [],
      linkMessages: linkMessagesByRecipient.get(name) ?? [],
    }),
  );
  await putTraces(cycle, pieces);
  await leave(
    cycle,
    new Map(pieces.map(({ row }, at) => [largeGroups[at] as LargeGroup, { news: [], pieces: [row] }])),
  );
  arrivals.takeOut(([first]) => cycle.largeGroups.has(first?.traceId as string));
  return linkMessages.filter(({ to }) => !cycle.largeGroups.has(to));
}

/** Takes out the giant operations whose only news is of traces. */
export async function deferOperations(cycle: Cycle, touched: Touched): Promise<void> {
  const deferredList = new Map<LargeGroup, DeferredWork>();
  for (const largeGroup of cycle.largeGroups.all) {
    const news = touched.get(largeGroup.hash, largeGroup.name);
    if (news && news.traces.length > 0 && !news.resolution) deferredList.set(largeGroup, { news: [news], pieces: [] });
  }
  await leave(cycle, deferredList);
  const gone = new Set([...deferredList.values()].flatMap(({ news }) => news));
  if (gone.size > 0) touched.takeOut((news) => gone.has(news));
}

/** Adds piles to what is to be accounted for now, and gives their letters in the order in which they came. */
export async function resumeDeferredWork(
  cycle: Cycle,
  deferredList: DeferredWork[],
  arrivals: Arrivals,
  touched: Touched,
): Promise<LinkMessage[]> {
  const { store, ledger, bytes } = cycle;
  for (const news of deferredList.flatMap((deferred) => deferred.news)) touch(touched, news);
  const rows = deferredList.flatMap(({ pieces }) => pieces);
  if (rows.length === 0) return [];
  const pieces = (await decodeTraces(store, await ledger.traces(rows))).sort((a, b) => a.row - b.row);
  await ledger.putTraces(encodeRemovals(bytes, rows));
  for (const [traceId, own] of groupBy(pieces, (piece) => piece.traceId))
    arrivals.offer(
      traceHash(traceId),
      traceId,
      own.flatMap(({ facts }) => facts),
    );
  return pieces.flatMap(({ linkMessages }) => linkMessages);
}

/** What an earlier accountant left. Some of it may have been taken up, but doing so again changes nothing. */
export async function loadDeferredWork({ ledger, partition, progress }: Cycle): Promise<DeferredWork> {
  const deferred: DeferredWork = { news: [], pieces: [] };
  for (let after = progress.heard[partition] as number, more = true; more; ) {
    const partitionMessages = await ledger.partitionMessages(partition, after, PARTITION_MESSAGES_TOGETHER);
    for (const { row, records, linkMessages } of partitionMessages) {
      deferred.news.push(...decodeOperationRecords(records));
      deferred.pieces.push(...JSON.parse(linkMessages));
      after = row;
    }
    more = partitionMessages.length === PARTITION_MESSAGES_TOGETHER;
  }
  return deferred;
}

/** Drops the notices from before the first that a giant still waits on. */
export async function dropResumedWork({ ledger, partition, progress, largeGroups }: Cycle): Promise<void> {
  const heard = largeGroups.all.reduce(
    (last, { waiting }) => Math.min(last, (waiting?.partitionMessage ?? Infinity) - 1),
    progress.sent[partition] as number,
  );
  progress.heard[partition] = heard;
  await ledger.dropPartitionMessages(partition, heard);
}
