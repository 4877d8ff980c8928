import { formatLayer, formatShare } from "../../format";
import { HUNG_UP } from "../../ledger/rules/hang-ups";
import { computeShare, measureDifference, type ShareCounts } from "../chance";
import { episodeLocation, findEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import type { LayerPeriod } from "../history";
import { FEWEST as FEWEST_CASES, total } from "../periods";

/** The error's share must rise to this many times its usual share. */
const TIMES = 4;
const LEAST_SHARE = 0.04;
/** The usual share is learnt from at least this many attempts. */
const FEWEST = 50;
/** In standard deviations. A steady error, such as a 404, can be missing from a few dozen attempts by chance. */
const BEYOND_CHANCE = 4;

/** An error can make an episode only if it has enough cases, and exceeds the least share in some period. */
function findCommonErrors(periods: LayerPeriod[]): string[] {
  const common = new Map<string, number>();
  for (const { traits, totals } of periods)
    for (const [error, count] of traits.errors) if (count > LEAST_SHARE * totals.attempts) common.set(error, 0);
  for (const { traits } of periods)
    for (const [error, count] of traits.errors)
      if (common.has(error)) common.set(error, count + (common.get(error) ?? 0));
  return [...common].flatMap(([error, count]) => (count >= FEWEST_CASES ? error : []));
}

/** One error's share of a layer's attempts is far above what it was. */
export const errorShift: FindingRule = {
  detect: ({ layerHistories }) =>
    layerHistories.flatMap((layerHistory) => {
      return findCommonErrors(layerHistory.periods).flatMap((error) => {
        const count = ({ traits, totals }: LayerPeriod): ShareCounts => [
          traits.errors.get(error) ?? 0,
          totals.attempts,
        ];
        const errorShare = (periods: LayerPeriod[]): number => computeShare(periods.map(count));
        // The baseline is the first fifth of the periods, unless the error has already begun in that fifth.
        let seen = 0;
        const first = errorShare(
          layerHistory.periods.filter(({ totals }) => {
            seen += totals.attempts;
            return seen - totals.attempts < FEWEST;
          }),
        );
        const opening = Math.min(
          errorShare(layerHistory.periods.slice(0, Math.ceil(layerHistory.periods.length / 5))),
          first + Math.sqrt(first / FEWEST),
        );
        return findEpisodes(layerHistory.periods, {
          count,
          share: Math.max(LEAST_SHARE, (TIMES / 2) * opening),
        }).flatMap((episode) => {
          const usual = errorShare(episode.before);
          if (total(episode.before, ({ totals }) => totals.attempts) < FEWEST || episode.share < TIMES * usual)
            return [];
          if (measureDifference(episode.before.map(count), episode.during.map(count)) < BEYOND_CHANCE) return [];
          return {
            ...episodeLocation({ ...episode, layerHistory }),
            strength: episode.hits,
            title: `${error === HUNG_UP ? "Callers that hung up" : `The error ${error}`} rose from ${formatShare(usual)} to ${formatShare(episode.share)} of attempts at ${formatLayer(layerHistory)}`,
            action: `Look at what changed in ${layerHistory.callee} when it began: a deploy, its configuration, or what it calls.`,
            evidence: { error, share: episode.share, usualShare: usual, attempts: episode.hits },
            shownBy: { error },
          };
        });
      });
    }),
};
