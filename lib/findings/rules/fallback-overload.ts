import { formatLayer, formatRate, formatShare } from "../../format";
import type { Rule } from "../finding";
import type { LayerMoment } from "../history";
import { rate, total } from "../moments";
import { layerSpells, placeOf } from "../spells";

const fallbacks = ({ traits }: LayerMoment, failed = false): number =>
  total(traits, ({ attemptKind, error, calling }) =>
    attemptKind === "fallback" && (!failed || error !== null) ? calling : 0,
  );

/** The fallback cannot take the load that has moved to it. */
export const fallbackOverload: Rule = (history) =>
  layerSpells(history, { count: (moment) => [fallbacks(moment, true), fallbacks(moment)], share: 0.15 }).map(
    (spell) => {
      const load = rate(spell.during, (moment) => fallbacks(moment));
      return {
        ...placeOf(spell),
        title: `The fallback at ${formatLayer(spell.track)} takes ${formatRate(load)}, and ${formatShare(spell.share)} of that fails`,
        action: `Limit what falls back to about ${formatRate(load * (1 - spell.share))} and refuse the rest, or give it capacity for the whole load.`,
        evidence: { perSecond: load, failedShare: spell.share },
        shownBy: { outcome: "failed,rejected,uncertain,expired,late" },
      };
    },
  );
