// Accounting for a large trace or operation at every batch would be too slow. So what arrives for it is stored aside,
// and is accounted for when `LargeGroups` says that it is due.

import { groupBy } from "../../lib/collections";
import type { LinkMessage } from "../../lib/ledger/assembly/link-messages";
import { traceHash } from "../../lib/store/hashes";
import type { DeferredWork } from "../../lib/store/stored";
import { addChange, type ChangedOperations } from "./changed-operations";
import type { Cycle } from "./cycle";
import type { IncomingSpans } from "./incoming-spans";
import type { LargeGroup } from "./large-groups";

async function defer({ ledger, largeGroups }: Cycle, workByGroup: Map<LargeGroup, DeferredWork>): Promise<void> {
  if (workByGroup.size === 0) return;
  const all = [...workByGroup.values()];
  const messageId = await ledger.messages.saveDeferred({
    changes: all.flatMap(({ changes }) => changes),
    pieces: all.flatMap(({ pieces }) => pieces),
  });
  for (const [group, work] of workByGroup) largeGroups.add(group, work, messageId);
}

/** Defers the spans and link messages of large traces. Removes those spans from `incoming`, and returns the other link messages. */
export async function deferTraces(
  cycle: Cycle,
  incoming: IncomingSpans,
  linkMessages: LinkMessage[],
): Promise<LinkMessage[]> {
  const { ledger, largeGroups } = cycle;
  const messagesByTrace = groupBy(linkMessages, ({ to }) => to);
  const groups = largeGroups.all.filter(({ hash, name }) => incoming.get(hash, name) || messagesByTrace.has(name));
  if (groups.length === 0) return linkMessages;
  const rows = await ledger.traces.savePieces(
    groups.map(({ hash, name }) => ({
      traceId: name,
      facts: incoming.get(hash, name) ?? [],
      linkMessages: messagesByTrace.get(name) ?? [],
    })),
  );
  await defer(cycle, new Map(rows.map((row, at) => [groups[at] as LargeGroup, { changes: [], pieces: [row] }])));
  incoming.extract(([first]) => largeGroups.has(first?.traceId as string));
  return linkMessages.filter(({ to }) => !largeGroups.has(to));
}

/** Defers the large operations whose only change is to their traces, and removes them from `changed`. */
export async function deferOperations(cycle: Cycle, changed: ChangedOperations): Promise<void> {
  const workByGroup = new Map<LargeGroup, DeferredWork>();
  for (const group of cycle.largeGroups.all) {
    const change = changed.get(group.hash, group.name);
    if (change && change.traces.length > 0 && !change.resolution)
      workByGroup.set(group, { changes: [change], pieces: [] });
  }
  await defer(cycle, workByGroup);
  const deferred = new Set([...workByGroup.values()].flatMap(({ changes }) => changes));
  if (deferred.size > 0) changed.extract((change) => deferred.has(change));
}

/** Adds deferred work to `incoming` and `changed`. Returns its link messages in the order in which they arrived. */
export async function resumeDeferredWork(
  { ledger }: Cycle,
  work: DeferredWork[],
  incoming: IncomingSpans,
  changed: ChangedOperations,
): Promise<LinkMessage[]> {
  for (const change of work.flatMap(({ changes }) => changes)) addChange(changed, change);
  const rows = work.flatMap(({ pieces }) => pieces);
  if (rows.length === 0) return [];
  const pieces = await ledger.traces.takePieces(rows);
  for (const [traceId, own] of groupBy(pieces, (piece) => piece.traceId)) {
    const facts = own.flatMap((piece) => piece.facts);
    incoming.putIfAbsent(traceHash(traceId), traceId, facts);
  }
  return pieces.flatMap(({ linkMessages }) => linkMessages);
}

/** Drops the stored work that is older than the oldest work for which a large group still waits. */
export function dropResumedWork({ ledger, largeGroups }: Cycle): Promise<void> {
  return ledger.messages.discardDeferred(
    largeGroups.all.reduce((first, { waiting }) => Math.min(first, waiting?.firstMessageId ?? Infinity), Infinity),
  );
}
