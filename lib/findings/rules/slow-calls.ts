import { formatLayer, formatShare } from "../../format";
import type { Rule } from "../finding";
import { layerSpells, placeOf } from "../spells";

/** An early warning: nothing has failed yet. */
export const slowCalls: Rule = (history) =>
  layerSpells(history, { count: ({ counts, totals }) => [counts.slow, totals.attempts], share: 0.05 }).map((spell) => ({
    ...placeOf(spell),
    title: `${formatShare(spell.share)} of attempts at ${formatLayer(spell.track)} used over 80% of their timeout`,
    action: `A little more latency in ${spell.track.service ?? spell.track.to} will turn them into timeouts and retries.`,
    evidence: { attempts: spell.hits, share: spell.share },
    shownBy: { with: "slow" },
  }));
