import { plural } from "../../format";
import { findEpisodes } from "../episodes";
import type { FindingRule } from "../finding";

/** One operation id was used for different contents. A single case is proof, so there is no minimum number. */
export const keyConflict: FindingRule = {
  standalone: (evidence) => ({ severity: "critical", harm: Number(evidence.conflicts) }),
  detect: ({ periods }) =>
    findEpisodes(periods, {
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
