import { formatLayer, formatTimes } from "../../format";
import type { Rule } from "../finding";
import { total } from "../moments";
import { layerSpells, placeOf } from "../spells";

/** Several layers retry the same failure, and their attempts multiply. */
export const layeredRetries: Rule = (history) =>
  layerSpells(history, {
    count: ({ counts, totals }) => [counts.nestedRetries, totals.attempts],
    share: 0.05,
    seconds: 6,
  }).map((spell) => {
    const amplification =
      total(spell.during, ({ totals }) => totals.attempts) / total(spell.during, ({ totals }) => totals.steps);
    return {
      ...placeOf(spell),
      strength: spell.hits,
      title: `Several layers retry the same failure, so ${formatLayer(spell.track)} takes ${formatTimes(amplification)} its steps`,
      action: `Retry in one layer only: keep the retries at ${formatLayer(spell.track)}, and remove those above it.`,
      evidence: { amplification, retriesUnderRetries: spell.hits },
      shownBy: { with: "nestedRetry" },
    };
  });
