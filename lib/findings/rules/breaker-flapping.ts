import { formatCount, formatLayer } from "../../format";
import type { FindingRule } from "../finding";
import { periodEnd } from "../periods";

const FLAPS = 3;
const BETWEEN_FLAPS_MS = 120_000;

/**
 * A breaker closes and opens again, several times. A probe that fails while the breaker is half open does not count.
 */
export const breakerFlapping: FindingRule = {
  detect: ({ layerHistories }) =>
    layerHistories.flatMap((layerHistory) => {
      const runs: { openings: number; startedAt: number; endedAt: number }[] = [];
      let open = false;
      for (const period of layerHistory.periods) {
        const refused = period.traits.metOpen;
        const passed = period.totals.attempts - refused - period.traits.metHalfOpen;
        const run = runs.at(-1);
        if (refused > passed) {
          if (!run || period.t - run.endedAt > BETWEEN_FLAPS_MS)
            runs.push({ openings: 1, startedAt: period.t, endedAt: periodEnd(period) });
          else Object.assign(run, { openings: run.openings + Number(!open), endedAt: periodEnd(period) });
          open = true;
        } else if (passed > Math.max(1, refused)) open = false;
      }
      return runs
        .filter(({ openings }) => openings >= FLAPS)
        .map(({ openings, ...times }) => ({
          layer: layerHistory.stringId,
          ...times,
          title: `The breaker at ${formatLayer(layerHistory)} opened ${formatCount(openings)} times`,
          action:
            "Keep it open for longer, and let traffic back by degrees: the callee falls over each time that it gets its full load.",
          evidence: { openings },
          shownBy: { with: "refusal" },
        }));
    }),
};
