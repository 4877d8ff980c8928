import type { Sums } from "../chance";
import type { LayerHistory, LayerPeriod } from "../history";
import type { Jump } from "../jumps";
import { type LastingRun, toLastingRun } from "../lasting-run";
import { total } from "../periods";

/** The calls from one caller to one service. This has the address and the string id of the first of its layers. */
export interface ServiceCalls extends LayerHistory {
  addresses: LayerHistory[];
  /** True if these are only the calls to one of the service's addresses. */
  isPart?: boolean;
}

/** A run of periods in which one layer failed more, or took longer, than before. */
export interface LayerShift extends LastingRun<LayerPeriod> {
  layerHistory: ServiceCalls;
}

export const overlap = (
  a: Pick<LayerShift, "startedAt" | "endedAt">,
  b: Pick<LayerShift, "startedAt" | "endedAt">,
): boolean => a.startedAt < b.endedAt && b.startedAt < a.endedAt;

/** Turns a jump in `series`, which has one item for each period, into a shift. A jump that did not last gives none. */
export function toLastingShift(layerHistory: ServiceCalls, series: Sums[], jump: Jump): LayerShift[] {
  const run = toLastingRun(layerHistory.periods, series, jump);
  return run ? [{ ...run, layerHistory }] : [];
}

/** Returns the string ids of the layers in which some shifts show. Within a shift, the most of `measure` comes first. */
export const listLayers = (shifts: LayerShift[], measure: (period: LayerPeriod) => number): number[] =>
  shifts.flatMap(({ layerHistory, startedAt, endedAt }) =>
    layerHistory.addresses
      .map(({ stringId, periods }) => ({
        stringId,
        amount: total(
          periods.filter(({ t }) => t >= startedAt && t < endedAt),
          measure,
        ),
      }))
      .filter(({ amount }) => amount > 0)
      .sort((a, b) => b.amount - a.amount)
      .map(({ stringId }) => stringId),
  );
