import { formatLayer, formatShare } from "../../format";
import { episodeLocation, findEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import type { LayerMoment } from "../history";
import { FEWEST as FEWEST_CASES, total } from "../moments";

/** Up 300%. */
const TIMES = 4;
const LEAST_SHARE = 0.04;
/** Attempts from which to learn what is usual. */
const FEWEST = 50;

/** Only an error with enough cases, and with its least share of some period, can make a spell. */
function commonErrorsIn(moments: LayerMoment[]): string[] {
  const common = new Map<string, number>();
  for (const { traits, totals } of moments)
    for (const [error, count] of traits.errors) if (count > LEAST_SHARE * totals.attempts) common.set(error, 0);
  for (const { traits } of moments)
    for (const [error, count] of traits.errors)
      if (common.has(error)) common.set(error, count + (common.get(error) ?? 0));
  return [...common].flatMap(([error, count]) => (count >= FEWEST_CASES ? error : []));
}

/** One error's share of a layer's attempts is far above what it was. */
export const errorShift: FindingRule = {
  detect: ({ tracks }) =>
    tracks.flatMap((track) => {
      return commonErrorsIn(track.moments).flatMap((error) => {
        const count = ({ traits, totals }: LayerMoment): [number, number] => [
          traits.errors.get(error) ?? 0,
          totals.attempts,
        ];
        const shareIn = (moments: LayerMoment[]): number =>
          total(moments, (moment) => count(moment)[0]) / (total(moments, ({ totals }) => totals.attempts) || 1);
        // The first fifth, unless the error has already begun within it.
        let seen = 0;
        const first = shareIn(
          track.moments.filter(({ totals }) => {
            seen += totals.attempts;
            return seen - totals.attempts < FEWEST;
          }),
        );
        const opening = Math.min(
          shareIn(track.moments.slice(0, Math.ceil(track.moments.length / 5))),
          first + Math.sqrt(first / FEWEST),
        );
        return findEpisodes(track.moments, { count, share: Math.max(LEAST_SHARE, (TIMES / 2) * opening) }).flatMap(
          (episode) => {
            const usual = shareIn(episode.before);
            if (total(episode.before, ({ totals }) => totals.attempts) < FEWEST || episode.share < TIMES * usual)
              return [];
            return {
              ...episodeLocation({ ...episode, track }),
              strength: episode.hits,
              title: `The error ${error} rose from ${formatShare(usual)} to ${formatShare(episode.share)} of attempts at ${formatLayer(track)}`,
              action: `Look at what changed in ${track.service ?? track.to} when it began: a deploy, its configuration, or what it calls.`,
              evidence: { error, share: episode.share, usualShare: usual, attempts: episode.hits },
              shownBy: { error },
            };
          },
        );
      });
    }),
};
