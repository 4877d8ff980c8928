import { plural } from "../../format";
import { findEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

/** One is a fact, and needs no volume to be believed. */
export const keyConflict: FindingRule = {
  standalone: { severity: "critical", countHarm: (evidence) => Number(evidence.conflicts) },
  detect: ({ moments }) =>
    findEpisodes(moments, {
      count: ({ totals }) => [totals.conflicts, totals.demand],
      share: 0,
      seconds: 0,
      fewest: 1,
      lullMs: 300_000,
    }).map(({ startedAt, endedAt, hits }) => ({
      startedAt,
      endedAt,
      title: `${plural(hits, "operation id was", "operation ids were")} used for different contents`,
      action:
        "Make a new id whenever the content changes, and have the server refuse a known id with another fingerprint.",
      evidence: { conflicts: hits },
      shownBy: { with: "conflict" },
    })),
};
