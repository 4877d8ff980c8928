import { formatRate, formatTimes } from "../../format";
import { findEpisodes } from "../episodes";
import type { FindingRule } from "../finding";
import { rate, SILENCE_MS, type SystemPeriod, total } from "../periods";

const TIMES = 1.8;
const REMEMBERED = 40;
/** In operations per second. A multiple of a lower rate strains nothing. */
const TRICKLE = 0.25;
const readDemand = ({ totals }: SystemPeriod): number => totals.demand;

/** Customers start far more operations than before. */
export const demandSurge: FindingRule = {
  severityIfHarmless: "info",
  detect: ({ periods }) => {
    // Each period is compared with the calm periods before it, so that a surge does not become its own baseline.
    const calm: SystemPeriod[] = [];
    const usual = new Map<SystemPeriod, number>();
    let silentMs = 0;
    for (const period of periods) {
      silentMs = readDemand(period) > 0 ? 0 : silentMs + 1000 * period.seconds;
      if (silentMs >= SILENCE_MS) calm.length = 0;
      const known = total(calm, readDemand) >= 50 && total(calm, ({ seconds }) => seconds) >= 10;
      const expected = known ? rate(calm.slice(-REMEMBERED), readDemand) * period.seconds : 0;
      usual.set(period, expected);
      const counts = known
        ? readDemand(period) <= TIMES * expected + 3 * Math.sqrt(expected)
        : calm.length + readDemand(period) > 0;
      if (counts) calm.push(period);
    }
    const count = (period: SystemPeriod): [number, number] =>
      usual.get(period)
        ? [readDemand(period), Math.max(usual.get(period) as number, TRICKLE * period.seconds)]
        : [0, 0];
    return findEpisodes(periods, { count, share: TIMES, fewest: 60 }).map(({ during, startedAt, endedAt }) => {
      const share = total(during, readDemand) / total(during, (period) => usual.get(period) as number);
      const [demand, useful] = [rate(during, readDemand), rate(during, ({ totals }) => totals.outcomes.useful)];
      const hasIds = total(during, ({ totals }) => totals.inferred) < total(during, readDemand) / 2;
      const nature = hasIds
        ? "These are new operations and not retries."
        : "These operations have no id, so some may be users who are trying again.";
      return {
        startedAt,
        endedAt,
        title: `Demand surged to ${formatRate(demand)}, ${formatTimes(share)} the usual`,
        action:
          useful > 0.95 * demand
            ? `It is being served. ${nature}`
            : `${nature} Add capacity for ${formatRate(demand - useful)}, or shed that much at the edge.`,
        evidence: { demandPerSecond: demand, usualDemandPerSecond: demand / share, usefulPerSecond: useful },
        shownBy: {},
      };
    });
  },
};
