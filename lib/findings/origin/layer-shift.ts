import { computeShare, type Sums } from "../chance";
import type { LayerHistory, LayerPeriod } from "../history";
import type { Jump } from "../jumps";
import { periodEnd, takeUntilSilence, total } from "../periods";

/** The calls from one caller to one service. This has the address and the string id of the first of its layers. */
export interface ServiceCalls extends LayerHistory {
  addresses: LayerHistory[];
  /** True if these are only the calls to one of the service's addresses. */
  isPart?: boolean;
}

/** A run of periods in which one layer failed more, or took longer, than before. */
export interface LayerShift {
  layerHistory: ServiceCalls;
  during: LayerPeriod[];
  /** The periods that show what is usual. The list is empty if the data begins with the shift. */
  before: LayerPeriod[];
  startedAt: number;
  endedAt: number;
}

const SHORTEST_MS = 8000;

/** One stall slows every call that is under way, and one restart fails them. Neither is an incident. */
export function lastsLongEnough(periods: LayerPeriod[]): boolean {
  const [first, last] = [periods[0], periods.at(-1)];
  return first !== undefined && last !== undefined && periodEnd(last) - first.t >= SHORTEST_MS;
}

export const overlap = (
  a: Pick<LayerShift, "startedAt" | "endedAt">,
  b: Pick<LayerShift, "startedAt" | "endedAt">,
): boolean => a.startedAt < b.endedAt && b.startedAt < a.endedAt;

/** Turns a jump in `series`, which has one item for each period, into a shift. A jump that did not last gives none. */
export function toLastingShift(
  layerHistory: ServiceCalls,
  series: Sums[],
  { usualFrom, from, to }: Jump,
): LayerShift[] {
  const during = layerHistory.periods.slice(from, to);
  const usual = computeShare(series.slice(usualFrom, from));
  const clearly = usual + (computeShare(series.slice(from, to)) - usual) / 3;
  const raised = during.filter((_, at) => computeShare([series[from + at] as Sums]) > clearly);
  if (!lastsLongEnough(raised)) return [];
  const before = takeUntilSilence(layerHistory.periods.slice(usualFrom, from).reverse()).reverse();
  return [
    {
      layerHistory,
      during,
      before,
      startedAt: (raised[0] as LayerPeriod).t,
      endedAt: periodEnd(during.at(-1) as LayerPeriod),
    },
  ];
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
