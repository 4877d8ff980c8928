import { formatShare } from "../../format";
import { DIMENSIONS } from "../../ledger/account";
import { MEMBER, pairOf } from "../../ledger/tally";
import type { Rule } from "../finding";
import { type Moment, total } from "../moments";
import { spellsOf } from "../spells";

const OF = ["class", "tenant"] as const;

/** One class or tenant is refused, or left waiting, while the others are served. Errors of its own are another matter. */
export const starvation: Rule = ({ moments, unserved: keys, textOf }) =>
  keys.flatMap((key) => {
    const [index, term] = pairOf(key);
    const dimension = OF.find((each) => each === DIMENSIONS[index]);
    if (!dimension || !term) return [];
    const own =
      (column: number) =>
      ({ tally: { members } }: Moment): number =>
        members.valueAt(key, column);
    const [demand, unserved, useful] = [own(MEMBER.demand), own(MEMBER.unserved), own(MEMBER.useful)];
    return spellsOf(moments, { count: (moment) => [unserved(moment), demand(moment)], share: 0.4 }).flatMap(
      ({ during, startedAt, endedAt, share }) => {
        const others = total(during, (moment) => moment.totals.demand - demand(moment));
        const served = total(during, (moment) => moment.totals.outcomes.useful - useful(moment)) / others;
        if (others < 20 || served < 0.75 || 1 - share > served / 1.5) return [];
        return {
          startedAt,
          endedAt,
          title: `The ${dimension} ${textOf(term)} is starved: ${formatShare(share)} of its operations are refused or left waiting, while ${formatShare(served)} of the others are useful`,
          action: `Give ${textOf(term)} a queue or a share of the workers of its own, unless it is being shed on purpose.`,
          evidence: { [dimension]: textOf(term), unservedShare: share, othersUsefulShare: served },
          shownBy: { [dimension]: textOf(term), outcome: "rejected,expired,late,pending" },
        };
      },
    );
  });
