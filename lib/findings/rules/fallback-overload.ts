import { formatLayer, formatRate, formatShare } from "../../format";
import type { Rule } from "../finding";
import { rate } from "../moments";
import { layerSpells, placeOf } from "../spells";

/** The fallback cannot take the load that has moved to it. */
export const fallbackOverload: Rule = (history) =>
  layerSpells(history, { count: ({ traits }) => [traits.failedFallbacks, traits.fallbacks], share: 0.15 }).map(
    (spell) => {
      const load = rate(spell.during, ({ traits }) => traits.fallbacks);
      return {
        ...placeOf(spell),
        title: `The fallback at ${formatLayer(spell.track)} takes ${formatRate(load)}, and ${formatShare(spell.share)} of that fails`,
        action: `Limit what falls back to about ${formatRate(load * (1 - spell.share))} and refuse the rest, or give it capacity for the whole load.`,
        evidence: { perSecond: load, failedShare: spell.share },
        shownBy: { outcome: "failed,rejected,uncertain,expired,late" },
      };
    },
  );
