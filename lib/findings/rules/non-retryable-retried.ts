import { formatCount, formatLayer, formatShare } from "../../format";
import type { Rule } from "../finding";
import { layerSpells, placeOf } from "../spells";

export const nonRetryableRetried: Rule = (history) =>
  layerSpells(history, {
    count: ({ counts, totals }) => [counts.hopelessRetries, totals.attempts],
    share: 0.005,
    fewest: 10,
    lullMs: 60_000,
  }).map((spell) => ({
    ...placeOf(spell),
    title: `${formatLayer(spell.track)} made ${formatCount(spell.hits)} retries after errors that say the request itself is wrong`,
    action: `Do not retry a 400, 403, 404, 422 or INVALID_ARGUMENT at ${formatLayer(spell.track)}: ${formatShare(spell.share)} of its attempts go.`,
    evidence: { retries: spell.hits, share: spell.share },
    shownBy: { with: "hopelessRetry" },
  }));
