import type { Assembly, ShareSpan, TraceShare } from "../../ledger/assembly/assemble";
import { contains, type Range } from "../ranges";
import type { OperationRecord } from "../stored";

/**
 * Keeps only the spans whose start passes `test`. The child of a removed span moves up to its nearest kept ancestor.
 */
export function filterSharesByStart(shares: TraceShare[], test: (start: number) => boolean): TraceShare[] {
  return shares.flatMap(({ key, background, members: all }) => {
    const members: ShareSpan[] = [];
    // For each member of `all`, this holds its new index, or else the new index of its nearest kept ancestor.
    const places: number[] = [];
    for (const member of all) {
      const parent = places[member.parent] ?? -1;
      places.push(test(member.fact.start) ? members.push({ ...member, parent }) - 1 : parent);
    }
    return members.length > 0 ? { key, members, background } : [];
  });
}

/** Leaves out the spans that are in the sealed totals already. */
export const excludeSealedSpans = (shares: TraceShare[], excluded: Range[] | undefined): TraceShare[] =>
  excluded?.length ? filterSharesByStart(shares, (start) => !contains(excluded, start)) : shares;

/** Returns the shares that an operation's account is made from. `traces` holds the operation's traces, by reference. */
export const findCountedShares = (
  { key, traces: own, sealed }: OperationRecord,
  traces: Pick<Map<number, Assembly>, "get">,
): TraceShare[] =>
  excludeSealedSpans(
    own.flatMap((reference) => traces.get(reference)?.findShare(key) ?? []),
    sealed?.excluded,
  );
