import { formatRate, formatTimes } from "../../format";
import { findEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { type Moment, rate, SILENCE_MS, total } from "../moments";

const TIMES = 1.8;
const REMEMBERED = 40;
/** Operations a second. Nothing is strained by a multiple of less. */
const TRICKLE = 0.25;
const demandOf = ({ totals }: Moment): number => totals.demand;

/** Customers themselves ask for far more than they did. */
export const demandSurge: FindingRule = {
  severityIfHarmless: "info",
  detect: ({ moments }) => {
    // Each period is held against the calm ones before it, so that a surge does not become its own normal.
    const calm: Moment[] = [];
    const usual = new Map<Moment, number>();
    let silentMs = 0;
    for (const moment of moments) {
      silentMs = demandOf(moment) > 0 ? 0 : silentMs + 1000 * moment.seconds;
      if (silentMs >= SILENCE_MS) calm.length = 0;
      const known = total(calm, demandOf) >= 50 && total(calm, ({ seconds }) => seconds) >= 10;
      const expected = known ? rate(calm.slice(-REMEMBERED), demandOf) * moment.seconds : 0;
      usual.set(moment, expected);
      const counts = known
        ? demandOf(moment) <= TIMES * expected + 3 * Math.sqrt(expected)
        : calm.length + demandOf(moment) > 0;
      if (counts) calm.push(moment);
    }
    const count = (moment: Moment): [number, number] =>
      usual.get(moment) ? [demandOf(moment), Math.max(usual.get(moment) as number, TRICKLE * moment.seconds)] : [0, 0];
    return findEpisodes(moments, { count, share: TIMES, fewest: 60 }).map(({ during, startedAt, endedAt }) => {
      const share = total(during, demandOf) / total(during, (moment) => usual.get(moment) as number);
      const [demand, useful] = [rate(during, demandOf), rate(during, ({ totals }) => totals.outcomes.useful)];
      return {
        startedAt,
        endedAt,
        title: `Demand surged to ${formatRate(demand)}, ${formatTimes(share)} the usual`,
        action:
          useful > 0.95 * demand
            ? "It is being served. These are new operations and not retries, so no retry policy needs to change."
            : `These are new operations and not retries. Add capacity for ${formatRate(demand - useful)}, or shed that much at the edge.`,
        evidence: { demandPerSecond: demand, usualDemandPerSecond: demand / share, usefulPerSecond: useful },
        shownBy: {},
      };
    });
  },
};
