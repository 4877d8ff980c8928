import { formatCount, formatLayer } from "../../format";
import type { FindingRule } from "../finding";
import { periodEnd } from "../moments";

const FLAPS = 3;
const BETWEEN_FLAPS_MS = 120_000;

/** It closes, and opens again. A probe that fails while it is half open is not that. */
export const breakerFlapping: FindingRule = {
  detect: ({ tracks }) =>
    tracks.flatMap((track) => {
      const runs: { openings: number; startedAt: number; endedAt: number }[] = [];
      let open = false;
      for (const moment of track.moments) {
        const refused = moment.traits.metOpen;
        const passed = moment.totals.attempts - refused - moment.traits.metHalfOpen;
        const run = runs.at(-1);
        if (refused > passed) {
          if (!run || moment.t - run.endedAt > BETWEEN_FLAPS_MS)
            runs.push({ openings: 1, startedAt: moment.t, endedAt: periodEnd(moment) });
          else Object.assign(run, { openings: run.openings + Number(!open), endedAt: periodEnd(moment) });
          open = true;
        } else if (passed > Math.max(1, refused)) open = false;
      }
      return runs
        .filter(({ openings }) => openings >= FLAPS)
        .map(({ openings, ...times }) => ({
          layer: track.stringId,
          ...times,
          title: `The breaker at ${formatLayer(track)} opened ${formatCount(openings)} times`,
          action:
            "Keep it open for longer, and let traffic back by degrees: the callee falls over each time that it gets its full load.",
          evidence: { openings },
          shownBy: { with: "refusal" },
        }));
    }),
};
