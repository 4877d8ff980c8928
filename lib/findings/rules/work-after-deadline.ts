import { formatLayer, formatShare } from "../../format";
import type { Rule } from "../finding";
import type { LayerMoment } from "../history";
import { total } from "../moments";
import { layerSpells, placeOf } from "../spells";

/** Where no deadline is stated, a caller that has gone stands for one. */
const lateShareOf = ({ totals, counts }: LayerMoment): number =>
  Math.max(totals.afterDeadlineMs / (totals.workMs || 1), counts.ranOn / (totals.admitted || 1));

export const workAfterDeadline: Rule = (history) =>
  layerSpells(history, {
    count: (moment) => [lateShareOf(moment) * moment.totals.admitted, moment.totals.admitted],
    share: 0.15,
  }).map((spell) => ({
    ...placeOf(spell),
    strength: spell.share * spell.hits,
    title: `${formatShare(spell.share)} of the work at ${formatLayer(spell.track)} is done after anyone is waiting for it`,
    action: `Pass the deadline to ${spell.track.service ?? spell.track.to}, and drop what has passed it before starting on it.`,
    evidence: {
      share: spell.share,
      afterDeadlineMs: total(spell.during, ({ totals }) => totals.afterDeadlineMs),
      workMs: total(spell.during, ({ totals }) => totals.workMs),
    },
    shownBy: spell.during.some(({ totals }) => totals.afterDeadlineMs > 0)
      ? { with: "workAfterDeadline" }
      : ({ attemptOutcome: "abandoned" } as Record<string, string>),
  }));
