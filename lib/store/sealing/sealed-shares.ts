import type { Assembly, Member, TraceShare } from "../../ledger/assembly/assemble";
import type { OperationRecord } from "../codec/operation-record";
import type { Range } from "../ranges";
import { contains } from "../ranges";

/** The shares with only the spans whose start passes `test`. The child of a span that is left out moves up. */
export function sharesStarting(shares: TraceShare[], test: (start: number) => boolean): TraceShare[] {
  return shares.flatMap(({ key, members: all }) => {
    const members: Member[] = [];
    // For each of `all`, the new place of itself or of its nearest ancestor that stays.
    const places: number[] = [];
    for (const member of all) {
      const parent = places[member.parent] ?? -1;
      places.push(test(member.fact.start) ? members.push({ ...member, parent }) - 1 : parent);
    }
    return members.length > 0 ? { key, members } : [];
  });
}

/** Leaves out the spans that are in the sealed totals already. */
export const sharesOutside = (shares: TraceShare[], excluded: Range[] | undefined): TraceShare[] =>
  excluded?.length ? sharesStarting(shares, (start) => !contains(excluded, start)) : shares;

/** The shares that an operation's account is made from. `traces` holds its traces, by reference. */
export const countedShares = (
  { key, traces: own, sealed }: OperationRecord,
  traces: Pick<Map<number, Assembly>, "get">,
): TraceShare[] =>
  sharesOutside(
    own.flatMap((reference) => traces.get(reference)?.shareOf(key) ?? []),
    sealed?.excluded,
  );
