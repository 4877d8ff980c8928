import { groupBy } from "../../../lib/collections";
import { assemble } from "../../../lib/ledger/assemble";
import type { Trace } from "../../../lib/ledger/letters";
import { tracesWithIds } from "../../../lib/queries/find";
import { operationHash, partitionOf, tiebreakOf } from "../../../lib/store/keys";
import { contains } from "../../../lib/store/ranges";
import type { Partition } from "../../../lib/store/store";
import type { Turn } from "../turn";

/** Who owns a delivery depends on its producer's trace, and that on the producer's other deliveries. */
const LINKS_FOLLOWED = 2;

/** Those with a span outside the sealed periods or a share in a kept operation, and with each, the traces that it is linked to. */
async function examined(
  { store, sealing }: Turn,
  traces: Trace[],
  needed: Set<string>,
  links: Map<string, string[]>,
): Promise<void> {
  const shares = traces.flatMap((trace) => {
    const { traceId, facts } = trace;
    const { shares: own, letters } = assemble(trace);
    if (facts.some(({ start }) => !contains(sealing.sealed, start))) needed.add(traceId);
    links.set(traceId, [...letters.map(({ to }) => to), ...trace.letters.flatMap(({ visit }) => visit?.traceId ?? [])]);
    return own.map(({ key }) => ({
      traceId,
      hash: tiebreakOf(key),
      owner: partitionOf(operationHash(key), store.partitions.length),
    }));
  });
  for (const [owner, own] of groupBy(shares, (share) => share.owner)) {
    const kept = await (store.partitions[owner] as Partition).glance().keptAmong(own.map(({ hash }) => hash));
    for (const { traceId, hash } of own) if (kept.has(hash)) needed.add(traceId);
  }
}

/** The traces that some operation which is still in the ledger needs, to be shown or to be counted again. */
export async function neededAmong(turn: Turn, traces: Trace[]): Promise<Set<string>> {
  const [needed, links] = [new Set<string>(), new Map<string, string[]>()];
  await examined(turn, traces, needed, links);
  for (let hop = 0; hop < LINKS_FOLLOWED; hop++) {
    const further = [...new Set([...links.values()].flat())].filter((traceId) => !links.has(traceId));
    if (further.length > 0) await examined(turn, await tracesWithIds(turn.store, further), needed, links);
  }
  for (let hop = 0; hop < LINKS_FOLLOWED; hop++)
    for (const [traceId] of [...links].filter(([, linked]) => linked.some((other) => needed.has(other))))
      needed.add(traceId);
  return needed;
}
