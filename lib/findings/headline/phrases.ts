// The parts that both kinds of headline use.

import { formatCount, formatDuration, formatRate, plural } from "../../format";
import { countUnsuccessful, sumPeriods } from "../../queries/core/figures";
import { PROVISIONAL_MS } from "../../queries/core/horizons";
import { toNamedLayer } from "../../queries/layers/layer-callees";
import { type CountedPeriod, isWithin, periodEnd, rate, type TimeRange, total } from "../periods";
import type { HeadlineEvidence, Phrase } from "./evidence";

/** A queue is worth a look when more than this share of operations have waited in it for a long time. */
const STUCK_SHARE = 0.05;

export const readDemand = ({ totals }: CountedPeriod): number => totals.demand;

/** Returns the periods in the last eighth of their time. */
export function takeLatest(periods: CountedPeriod[]): CountedPeriod[] {
  const [first, last] = [periods[0], periods.at(-1)];
  if (!first || !last) return [];
  return periods.filter((period) => periodEnd(period) > periodEnd(last) - (periodEnd(last) - first.t) / 8);
}

export function describeDemand(now: CountedPeriod[], before: CountedPeriod[]): string {
  const [current, usual] = [rate(now, readDemand), rate(before, readDemand)];
  if (before.length === 0) return `Demand is ${formatRate(current)}`;
  const counted = Math.min(total(now, readDemand), total(before, readDemand));
  if (Math.abs(current - usual) <= Math.max(current, usual) * Math.max(0.2, 3 / Math.sqrt(counted || 10)))
    return `Demand is flat at ${formatRate(current)}`;
  return `Demand is ${current > usual ? "up" : "down"} from ${formatRate(usual)} to ${formatRate(current)}`;
}

/**
 * Names the layer that makes the retries. If there are few retries, names the innermost failing layer, because failures
 * are passed up from there.
 */
export function describeLocation({ history, periods }: HeadlineEvidence, range: TimeRange): Phrase[] {
  const add = (some: CountedPeriod[], read: (totals: CountedPeriod["totals"]) => number): number =>
    total(some, (period) => (isWithin(period, range) ? read(period.totals) : 0));
  const layers = history.layerHistories
    .filter(({ text }) => text === (history.selectedLayer?.text ?? text))
    .map((layer) => ({
      ...layer,
      retries: add(layer.periods, ({ retries }) => retries),
      failures: add(layer.periods, countUnsuccessful),
    }));
  const retried = add(periods, ({ retries }) => retries);
  const failed = Math.max(0, ...layers.map(({ failures }) => failures));
  if (retried > failed / 4 && layers.length > 0) {
    const worst = layers.reduce((a, b) => (b.retries > a.retries ? b : a));
    return [`, with retries ${worst.retries > retried / 2 ? "mostly" : "most of all"} at `, toNamedLayer(worst)];
  }
  const failing = layers.filter(({ failures }) => failures > 0 && failures >= 0.8 * failed);
  const source = failing.find(
    (layer) => !failing.some((other) => other !== layer && other.from === (layer.service ?? layer.to)),
  );
  return source ? [", with failures starting at ", toNamedLayer(source)] : [];
}

/**
 * Counts the operations that are still queued long after they started, or returns 0 if they are too few to matter.
 * The useful share leaves queued operations out, so without this count a stalled consumer would look calm.
 */
export function countStuck({ window, periods }: HeadlineEvidence): number {
  const old = periods.filter(
    (period) => readDemand(period) > 0 && isWithin(period, window) && periodEnd(period) <= window.now - PROVISIONAL_MS,
  );
  const isStuck = (some: CountedPeriod[]): boolean => {
    const { demand, outcomes } = sumPeriods(some);
    return outcomes.pending > STUCK_SHARE * demand;
  };
  // A stall that has just begun is a small part of a long window, so the latest periods are also checked by themselves.
  return isStuck(old) || isStuck(takeLatest(old)) ? sumPeriods(old).outcomes.pending : 0;
}

export function describeQueue(queued: number, stuck: number): string {
  if (queued === 0) return "";
  const which = stuck < queued ? `, at least ${formatCount(stuck)} of them` : "";
  const wait = stuck ? `${which} after more than ${formatDuration(PROVISIONAL_MS)}` : "";
  return ` ${plural(queued, "operation")} ${queued === 1 ? "is" : "are"} still queued${wait}.`;
}
