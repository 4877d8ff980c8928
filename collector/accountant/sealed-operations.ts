// Corrects the counting of an operation that has spans in a sealed period. The totals of that period must not change.
import { sum } from "../../lib/collections";
import type { TraceShare } from "../../lib/ledger/assembly/assemble";
import type { Account } from "../../lib/ledger/measures/account";
import { tiebreakHash } from "../../lib/store/hashes";
import { clipRanges, contains, type Range, subtractRanges } from "../../lib/store/ranges";
import { buildCoverageTest, groupSpanIdsByTrace, type KeptOperation } from "../../lib/store/sealing/kept";
import { excludeSealedSpans } from "../../lib/store/sealing/sealed-shares";
import { findArchivedPeriods } from "../../lib/store/sealing/state";
import type { CountedOperation, OperationRecord } from "../../lib/store/stored";
import { countOperations } from "./count-operations";
import type { Cycle } from "./cycle";

/** Builds what is stored for a kept operation, from the way that it has just been counted. */
export const toKeptOperation = (
  { key, resolution, sealed }: OperationRecord,
  { account, expiresAt }: Pick<CountedOperation, "account" | "expiresAt">,
  shares: TraceShare[],
): KeptOperation => ({
  key,
  account,
  expiresAt,
  resolvedAt: resolution?.at ?? 0,
  excluded: sealed?.excluded ?? [],
  spans: groupSpanIdsByTrace(shares),
});

/** Returns what has changed about a kept operation since its account was stored. A change of rules does not count. */
function findChange(
  kept: KeptOperation,
  { resolution }: OperationRecord,
  shares: TraceShare[],
  archived: Range[],
  now: number,
): "spans" | "outcome" | undefined {
  const isCovered = buildCoverageTest(kept);
  const facts = shares.flatMap(({ members }) => members.map(({ fact }) => fact));
  const traceIds = new Set(facts.map(({ traceId }) => traceId));
  // A rebuild may not have reached all of the operation's spans yet. This check runs again when the rest arrive.
  const isWhole =
    Object.keys(kept.spans).every((traceId) => traceIds.has(traceId)) &&
    facts.filter(isCovered).length >= sum(Object.values(kept.spans).map((ids) => ids?.length ?? 0));
  if (!isWhole) return undefined;
  if (facts.some((fact) => !isCovered(fact) && !contains(archived, fact.start))) return "spans";
  const hasExpired = kept.expiresAt !== undefined && kept.expiresAt < now;
  return hasExpired || (resolution?.at ?? 0) > kept.resolvedAt ? "outcome" : undefined;
}

/** For an operation that is not kept, returns the periods whose spans are already in the sealed totals. */
function findCountedPeriods({ sealing: { sealed, closing } }: Cycle, shares: TraceShare[], archived: Range[]): Range[] {
  const earlier = subtractRanges(sealed, closing?.ranges ?? []);
  let first = Infinity;
  for (const { members } of excludeSealedSpans(shares, earlier))
    for (const { fact } of members) first = Math.min(first, fact.start);
  // An operation is archived as a whole, as soon as the archiving of the closing periods has passed its start.
  return contains(archived, first) ? sealed : earlier;
}

/**
 * Corrects `counted`, in place, for the operations that have spans in a sealed period. A kept operation holds its
 * stored account until something about it changes. Any other operation loses the spans that are in the sealed totals
 * already. Returns the kept operations whose entry must be written again, by their index in `operations`.
 */
export async function correctForSealedPeriods(
  cycle: Cycle,
  operations: { record: OperationRecord; row: number }[],
  shares: TraceShare[][],
  counted: (CountedOperation | undefined)[],
): Promise<Map<number, KeptOperation | undefined>> {
  const archived = findArchivedPeriods(cycle.sealing, cycle.progress);
  const affected: { record: OperationRecord; at: number; account: Account | undefined }[] = [];
  operations.forEach(({ record }, at) => {
    const account = counted[at]?.account;
    if (record.sealed || (account && contains(archived, account.startedAt))) affected.push({ record, at, account });
  });
  const keptUpdates = new Map<number, KeptOperation | undefined>();
  if (affected.length === 0) return keptUpdates;

  const known = await cycle.ledger.kept.find(affected.map(({ record }) => tiebreakHash(record.key)));
  const unsealedShares = affected.map(({ record, at, account }) => {
    const kept = known.get(tiebreakHash(record.key));
    const lifetime = { from: account?.startedAt ?? 0, to: account ? account.endedAt + 1 : 0 };
    const excluded = kept
      ? (kept.operation?.excluded ?? [])
      : clipRanges(findCountedPeriods(cycle, shares[at] as TraceShare[], archived), lifetime);
    record.sealed = kept || excluded.length > 0 ? { excluded } : undefined;
    return excludeSealedSpans(shares[at] as TraceShare[], excluded);
  });
  const recounted = (await countOperations(cycle, affected, unsealedShares)).counted;

  for (const [index, { record, at }] of affected.entries()) {
    const fresh = recounted[index];
    const own = unsealedShares[index] as TraceShare[];
    const kept = known.get(tiebreakHash(record.key));
    const stored = kept?.operation;
    const change = stored && fresh && findChange(stored, record, own, archived, cycle.now);
    // A deadline that has passed is dropped. Otherwise the operation would be due in every cycle.
    const expiresAt = (stored?.expiresAt ?? 0) >= cycle.now ? stored?.expiresAt : undefined;
    counted[at] = stored && !change ? { account: stored.account, expiresAt, aliases: fresh?.aliases } : fresh;
    // A new span may still move to another operation while its trace fills in. So retention stores that account later.
    if (stored && fresh && change === "outcome")
      keptUpdates.set(at, { ...toKeptOperation(record, fresh, own), spans: stored.spans });
    else if (kept && counted[at] && (kept.row === 0 || kept.row !== operations[at]?.row)) keptUpdates.set(at, stored);
  }
  return keptUpdates;
}
