// How an operation is counted when it has spans in a sealed period. The totals of that period must not change.
import { sum } from "../../lib/collections";
import type { TraceShare } from "../../lib/ledger/assembly/assemble";
import type { Account } from "../../lib/ledger/measures/account";
import type { OperationRecord } from "../../lib/store/codec/operation-record";
import { tiebreakHash } from "../../lib/store/id-index/hashes";
import type { Range } from "../../lib/store/ranges";
import { clippedTo, contains, withoutRanges } from "../../lib/store/ranges";
import { coveredBy, type KeptOperation, spanIdsByTrace } from "../../lib/store/sealing/kept";
import { sharesOutside } from "../../lib/store/sealing/sealed-shares";
import { archivedPeriods } from "../../lib/store/sealing/state";
import { type CountedOperation, countOperations } from "./count-operations";
import type { Cycle } from "./cycle";

/** What is stored of an operation that is kept, as it has just been counted. */
export const keptOperation = (
  { key, resolution, sealed }: OperationRecord,
  { account, expiresAt }: Pick<CountedOperation, "account" | "expiresAt">,
  shares: TraceShare[],
): KeptOperation => ({
  key,
  account,
  expiresAt,
  resolvedAt: resolution?.at ?? 0,
  excluded: sealed?.excluded ?? [],
  spans: spanIdsByTrace(shares),
});

/** What has happened to a kept operation since its account was stored. A change of rules is not news. */
function newsOf(
  kept: KeptOperation,
  { resolution }: OperationRecord,
  shares: TraceShare[],
  archived: Range[],
  now: number,
): "spans" | "outcome" | undefined {
  const isCovered = coveredBy(kept);
  const facts = shares.flatMap(({ members }) => members.map(({ fact }) => fact));
  const traceIds = new Set(facts.map(({ traceId }) => traceId));
  // A rebuild may not have reached all of its spans yet. This is asked again when the rest come.
  const isWhole =
    Object.keys(kept.spans).every((traceId) => traceIds.has(traceId)) &&
    facts.filter(isCovered).length >= sum(Object.values(kept.spans).map((ids) => ids?.length ?? 0));
  if (!isWhole) return undefined;
  if (facts.some((fact) => !isCovered(fact) && !contains(archived, fact.start))) return "spans";
  const hasExpired = kept.expiresAt !== undefined && kept.expiresAt < now;
  return hasExpired || (resolution?.at ?? 0) > kept.resolvedAt ? "outcome" : undefined;
}

/** The periods in which the spans of an operation that is not kept are in the sealed totals already. */
function countedPeriods({ sealing: { sealed, closing } }: Cycle, shares: TraceShare[], archived: Range[]): Range[] {
  const earlier = withoutRanges(sealed, closing?.ranges ?? []);
  let first = Infinity;
  for (const { members } of sharesOutside(shares, earlier))
    for (const { fact } of members) first = Math.min(first, fact.start);
  // An operation is archived whole as soon as the archiving of the closing periods has passed its start.
  return contains(archived, first) ? sealed : earlier;
}

/**
 * Corrects `judged` for the operations that have spans in a sealed period. A kept one holds its stored account until
 * it has news. Any other loses the spans that are in the sealed totals already.
 * Gives the kept ones whose entry must be written again, by their place.
 */
export async function correctForSealedPeriods(
  cycle: Cycle,
  operations: { record: OperationRecord; row: number }[],
  shares: TraceShare[][],
  judged: (CountedOperation | undefined)[],
): Promise<Map<number, KeptOperation | undefined>> {
  const archived = archivedPeriods(cycle.sealing, cycle.progress);
  const old: { record: OperationRecord; at: number; account: Account | undefined }[] = [];
  operations.forEach(({ record }, at) => {
    const account = judged[at]?.account;
    if (record.sealed || (account && contains(archived, account.startedAt))) old.push({ record, at, account });
  });
  const stillKept = new Map<number, KeptOperation | undefined>();
  if (old.length === 0) return stillKept;

  const known = await cycle.ledger.keptAmong(old.map(({ record }) => tiebreakHash(record.key)));
  const counted = old.map(({ record, at, account }) => {
    const kept = known.get(tiebreakHash(record.key));
    const lifetime = { from: account?.startedAt ?? 0, to: account ? account.endedAt + 1 : 0 };
    const excluded = kept
      ? (kept.operation?.excluded ?? [])
      : clippedTo(countedPeriods(cycle, shares[at] as TraceShare[], archived), lifetime);
    record.sealed = kept || excluded.length > 0 ? { excluded } : undefined;
    return sharesOutside(shares[at] as TraceShare[], excluded);
  });
  const again = (await countOperations(cycle, old, counted)).judged;

  for (const [index, { record, at }] of old.entries()) {
    const [fresh, own, kept] = [again[index], counted[index] as TraceShare[], known.get(tiebreakHash(record.key))];
    const stored = kept?.operation;
    const news = stored && fresh && newsOf(stored, record, own, archived, cycle.now);
    // A deadline that has passed is not watched again, or it would be due for ever.
    const expiresAt = (stored?.expiresAt ?? 0) >= cycle.now ? stored?.expiresAt : undefined;
    judged[at] = stored && !news ? { account: stored.account, expiresAt, aliases: fresh?.aliases } : fresh;
    // A new span may yet move to another operation, as its trace fills in. So retention stores that account later.
    if (stored && fresh && news === "outcome")
      stillKept.set(at, { ...keptOperation(record, fresh, own), spans: stored.spans });
    else if (kept && judged[at] && (kept.row === 0 || kept.row !== operations[at]?.row)) stillKept.set(at, stored);
  }
  return stillKept;
}
