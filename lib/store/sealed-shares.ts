import type { Assembly, Member, Share } from "../ledger/assemble";
import type { Dossier } from "./codec/dossier";
import { contains } from "./ranges";
import type { Range } from "./store";

/** The shares with only the spans whose start passes `test`. The child of a span that is left out moves up. */
export function sharesStarting(shares: Share[], test: (start: number) => boolean): Share[] {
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
export const sharesOutside = (shares: Share[], excluded: Range[] | undefined): Share[] =>
  excluded?.length ? sharesStarting(shares, (start) => !contains(excluded, start)) : shares;

/** The shares that an operation's account is made from. `traces` holds its traces, by reference. */
export const countedShares = (
  { key, traces: own, sealed }: Dossier,
  traces: Pick<Map<number, Assembly>, "get">,
): Share[] =>
  sharesOutside(
    own.flatMap((reference) => traces.get(reference)?.shareOf(key) ?? []),
    sealed?.excluded,
  );
