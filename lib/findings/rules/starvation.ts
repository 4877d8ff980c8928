import { formatShare } from "../../format";
import { DIMENSIONS } from "../../ledger/dimensions";
import { MEMBER, splitPairKey } from "../../ledger/measures/aggregates";
import { findEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { type SystemPeriod, total } from "../periods";

/**
 * One class or tenant is refused, or left waiting, while the others are served. Its own errors do not count as
 * starvation.
 */
export const starvation: FindingRule = {
  detect: ({ periods, unserved: keys, lookUpText }) =>
    keys.flatMap((key) => {
      const [index, stringId] = splitPairKey(key);
      const dimension = DIMENSIONS[index];
      if (!dimension || !stringId) return [];
      const own =
        (column: number) =>
        ({ aggregates: { members } }: SystemPeriod): number =>
          members.valueAt(key, column);
      const [demand, unserved, useful] = [own(MEMBER.demand), own(MEMBER.unserved), own(MEMBER.useful)];
      return findEpisodes(periods, { count: (period) => [unserved(period), demand(period)], share: 0.4 }).flatMap(
        ({ during, startedAt, endedAt, share }) => {
          const others = total(during, (period) => period.totals.demand - demand(period));
          // This is a share of all demand, and not the usual useful share: the others are not served if they are queued too.
          const served = total(during, (period) => period.totals.outcomes.useful - useful(period)) / others;
          if (others < 20 || served < 0.75 || 1 - share > served / 1.5) return [];
          return {
            startedAt,
            endedAt,
            title: `The ${dimension} ${lookUpText(stringId)} is starved: ${formatShare(share)} of its operations are refused or left waiting, while ${formatShare(served)} of the others are useful`,
            action: `Give ${lookUpText(stringId)} a queue or a share of the workers of its own, unless it is being shed on purpose.`,
            evidence: { [dimension]: lookUpText(stringId), unservedShare: share, othersUsefulShare: served },
            shownBy: { [dimension]: lookUpText(stringId), outcome: "rejected,expired,late,pending" },
          };
        },
      );
    }),
};
