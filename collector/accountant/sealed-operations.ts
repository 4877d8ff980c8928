// How an operation is counted when it has spans in a sealed period. The totals of that period must not change.
import { sum } from "../../lib/collections";
import type { Account } from "../../lib/ledger/account";
import type { Share } from "../../lib/ledger/assemble";
import type { Dossier } from "../../lib/store/codec/dossier";
import { coveredBy, type KeptOperation, spanIdsByTrace } from "../../lib/store/kept";
import { tiebreakOf } from "../../lib/store/keys";
import { clippedTo, contains, withoutRanges } from "../../lib/store/ranges";
import { sharesOutside } from "../../lib/store/sealed-shares";
import { archivedPeriods } from "../../lib/store/sealing";
import type { Range } from "../../lib/store/store";
import { type Judged, judge } from "./judge";
import type { Turn } from "./turn";

/** What is stored of an operation that is kept, as it has just been counted. */
export const keptOperation = (
  { key, resolution, sealed }: Dossier,
  { account, expiresAt }: Pick<Judged, "account" | "expiresAt">,
  shares: Share[],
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
  { resolution }: Dossier,
  shares: Share[],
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
function countedPeriods({ sealing: { sealed, closing } }: Turn, shares: Share[], archived: Range[]): Range[] {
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
export async function judgeSealed(
  turn: Turn,
  operations: { dossier: Dossier; row: number }[],
  shares: Share[][],
  judged: (Judged | undefined)[],
): Promise<Map<number, KeptOperation | undefined>> {
  const archived = archivedPeriods(turn.sealing, turn.progress);
  const old: { dossier: Dossier; at: number; account: Account | undefined }[] = [];
  operations.forEach(({ dossier }, at) => {
    const account = judged[at]?.account;
    if (dossier.sealed || (account && contains(archived, account.startedAt))) old.push({ dossier, at, account });
  });
  const stillKept = new Map<number, KeptOperation | undefined>();
  if (old.length === 0) return stillKept;

  const known = await turn.ledger.keptAmong(old.map(({ dossier }) => tiebreakOf(dossier.key)));
  const counted = old.map(({ dossier, at, account }) => {
    const kept = known.get(tiebreakOf(dossier.key));
    const lifetime = { from: account?.startedAt ?? 0, to: account ? account.endedAt + 1 : 0 };
    const excluded = kept
      ? (kept.operation?.excluded ?? [])
      : clippedTo(countedPeriods(turn, shares[at] as Share[], archived), lifetime);
    dossier.sealed = kept || excluded.length > 0 ? { excluded } : undefined;
    return sharesOutside(shares[at] as Share[], excluded);
  });
  const again = (await judge(turn, old, counted)).judged;

  for (const [index, { dossier, at }] of old.entries()) {
    const [fresh, own, kept] = [again[index], counted[index] as Share[], known.get(tiebreakOf(dossier.key))];
    const stored = kept?.operation;
    const news = stored && fresh && newsOf(stored, dossier, own, archived, turn.now);
    // A deadline that has passed is not watched again, or it would be due for ever.
    const expiresAt = (stored?.expiresAt ?? 0) >= turn.now ? stored?.expiresAt : undefined;
    judged[at] = stored && !news ? { account: stored.account, expiresAt, aliases: fresh?.aliases } : fresh;
    // A new span may yet move to another operation, as its trace fills in. So retention stores that account later.
    if (stored && fresh && news === "outcome")
      stillKept.set(at, { ...keptOperation(dossier, fresh, own), spans: stored.spans });
    else if (kept && judged[at] && (kept.row === 0 || kept.row !== operations[at]?.row)) stillKept.set(at, stored);
  }
  return stillKept;
}
