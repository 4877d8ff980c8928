// Finds the layers where failures begin. A failure that a layer only passes on is not counted here.

import { computeShare, type ShareCounts, sumShareCounts } from "../chance";
import { findEpisodes } from "../episodes";
import type { LayerPeriod } from "../history";
import { findOnsets } from "../jumps";
import { total } from "../periods";
import { type LayerShift, overlap, type ServiceCalls, toLastingShift } from "./layer-shift";

export interface FailureShift extends LayerShift {
  faults: number;
  /** The share of attempts that failed in this layer. `usualShare` is null if the data begins with the failures. */
  share: number;
  usualShare: number | null;
}

const FEWEST_FAULTS = 6;
/** The retries of a few operations can make many faults. */
const FEWEST_OPERATIONS = 10;
/** Fewer are enough if no call failed before and every call fails now. */
const FEWEST_IN_OUTAGE = 7;
const TIMES = 3;
/** One bad statement among many in each operation is a small share of attempts, so the limit is a share of operations. */
const LEAST_SHARE_OF_OPERATIONS = 0.05;
/** With nothing to compare with, this share of attempts must fail. */
const FAILING_SHARE = 0.25;

/** Totals that an earlier release sealed do not say where failures began, so they count as no attempts. */
const countFaults = ({ places, totals }: LayerPeriod): ShareCounts => [
  places.ownFaults,
  places.timed > 0 || totals.admitted === 0 ? totals.attempts : 0,
];

function describe(shift: LayerShift): FailureShift {
  const [faults] = sumShareCounts(shift.during.map(countFaults));
  const usualShare = shift.before.length > 0 ? computeShare(shift.before.map(countFaults)) : null;
  return { ...shift, faults, share: computeShare(shift.during.map(countFaults)), usualShare };
}

export function findFailureShifts(layerHistory: ServiceCalls): FailureShift[] {
  const series = layerHistory.periods.map(countFaults);
  if (sumShareCounts(series)[0] < FEWEST_FAULTS) return [];
  const jumps = findOnsets(series, layerHistory.periods)
    .flatMap((jump) => toLastingShift(layerHistory, series, jump).map(describe))
    .filter(
      ({ during, share, usualShare }) =>
        total(during, ({ totals }) => totals.demand) >=
        (share === 1 && usualShare === 0 ? FEWEST_IN_OUTAGE : FEWEST_OPERATIONS),
    )
    .filter(
      ({ faults, share, usualShare, during }) =>
        faults >= Math.max(FEWEST_FAULTS, LEAST_SHARE_OF_OPERATIONS * total(during, ({ totals }) => totals.demand)) &&
        (usualShare === null
          ? share >= FAILING_SHARE
          : share >= Math.min(TIMES * usualShare, usualShare + FAILING_SHARE)),
    );
  // A callee that has failed for as long as the data reaches back shows no jump.
  const steady = findEpisodes(layerHistory.periods, { count: countFaults, share: FAILING_SHARE })
    .filter((episode) => !jumps.some((jump) => overlap(jump, episode)))
    .map(({ during, before, startedAt, endedAt }) => describe({ layerHistory, during, before, startedAt, endedAt }));
  return [...jumps, ...steady];
}
