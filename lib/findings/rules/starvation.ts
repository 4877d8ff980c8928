import { formatShare } from "../../format";
import { DIMENSIONS } from "../../ledger/dimensions";
import { MEMBER, splitPairKey } from "../../ledger/measures/aggregates";
import { findEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { type Moment, total } from "../moments";

/** One class or tenant is refused, or left waiting, while the others are served. Errors of its own are another matter. */
export const starvation: FindingRule = {
  detect: ({ moments, unserved: keys, textOf }) =>
    keys.flatMap((key) => {
      const [index, stringId] = splitPairKey(key);
      const dimension = DIMENSIONS[index];
      if (!dimension || !stringId) return [];
      const own =
        (column: number) =>
        ({ aggregates: { members } }: Moment): number =>
          members.valueAt(key, column);
      const [demand, unserved, useful] = [own(MEMBER.demand), own(MEMBER.unserved), own(MEMBER.useful)];
      return findEpisodes(moments, { count: (moment) => [unserved(moment), demand(moment)], share: 0.4 }).flatMap(
        ({ during, startedAt, endedAt, share }) => {
          const others = total(during, (moment) => moment.totals.demand - demand(moment));
          // This is a share of all demand, and not the usual useful share: the others are not served if they are queued too.
          const served = total(during, (moment) => moment.totals.outcomes.useful - useful(moment)) / others;
          if (others < 20 || served < 0.75 || 1 - share > served / 1.5) return [];
          return {
            startedAt,
            endedAt,
            title: `The ${dimension} ${textOf(stringId)} is starved: ${formatShare(share)} of its operations are refused or left waiting, while ${formatShare(served)} of the others are useful`,
            action: `Give ${textOf(stringId)} a queue or a share of the workers of its own, unless it is being shed on purpose.`,
            evidence: { [dimension]: textOf(stringId), unservedShare: share, othersUsefulShare: served },
            shownBy: { [dimension]: textOf(stringId), outcome: "rejected,expired,late,pending" },
          };
        },
      );
    }),
};
