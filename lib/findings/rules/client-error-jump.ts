import { sum } from "../../collections";
import { formatShare } from "../../format";
import { MEMBER, splitPairKey } from "../../ledger/measures/aggregates";
import { queryAggregates } from "../../queries/core/selection";
import { readFlow } from "../../queries/core/series";
import { countAnsweredCodes, loadTraitCounts } from "../../queries/core/traits";
import { computeShare, measureDifference, type ShareCounts, sumShareCounts } from "../chance";
import { findDeploy, toDeployEvidence } from "../concentration/deploy";
import { LASTING_SECONDS } from "../episodes";
import type { FindingRule, Observation } from "../finding";
import type { History } from "../history";
import { CERTAIN, findJumps } from "../jumps";
import { FEWEST_CLIENT_ERRORS, periodEnd, type SystemPeriod, takeUntilSilence } from "../periods";

/** The share must rise by `RISE`, or else to `TIMES` times the usual share and above `LEAST_SHARE`. */
const [RISE, TIMES, LEAST_SHARE] = [0.3, 4, 0.1];
const CRITICAL_RISE = 0.5;

/** The answers may be few, so the jump may really have begun this much later than it seems to. */
const START_ERROR_MS = 20_000;

/** Totals that do not divide their attempts are older than the count of 4xx answers too, so they show no usual share. */
const countsClientErrors = ({ aggregates }: SystemPeriod): boolean => readFlow(aggregates.flow.peek(0)).steps !== null;

function detectInName(periods: SystemPeriod[], key: number, name: string): Observation[] {
  const count = ({ aggregates: { members } }: SystemPeriod): ShareCounts => [
    members.valueAt(key, MEMBER.clientErrors),
    members.valueAt(key, MEMBER.demand),
  ];
  return findJumps(periods.map(count), periods).flatMap(({ usualFrom, from, to }) => {
    const during = periods.slice(from, to).map(count);
    const before = takeUntilSilence(periods.slice(usualFrom, from).reverse()).map(count);
    const [share, usualShare] = [computeShare(during), computeShare(before)];
    const [clientErrors, operations] = sumShareCounts(during);
    const [startedAt, endedAt] = [(periods[from] as SystemPeriod).t, periodEnd(periods[to - 1] as SystemPeriod)];
    const isLarge = share >= Math.min(usualShare + RISE, Math.max(LEAST_SHARE, TIMES * usualShare));
    const isLasting = clientErrors >= FEWEST_CLIENT_ERRORS && endedAt - startedAt >= 1000 * LASTING_SECONDS;
    if (!isLarge || !isLasting || measureDifference(before, during) < CERTAIN) return [];
    return {
      startedAt,
      endedAt,
      title: `4xx answers to ${name} rose from ${formatShare(usualShare)} to ${formatShare(share)}`,
      action: `Look at what changed when it began: the callers of ${name}, their credentials, or the server's configuration.`,
      evidence: {
        name,
        share,
        usualShare,
        clientErrors,
        operations,
        code: null,
        deployedService: null,
        deployedVersion: null,
      },
      shownBy: { name, with: "clientError" },
    };
  });
}

/**
 * One operation is answered with a 4xx far more often than it was. Such answers count as useful, so no other rule sees
 * a deploy that refuses every login.
 */
export const clientErrorJump: FindingRule = {
  onlyAggravates: true,
  standalone: ({ share, usualShare, operations }) => {
    const rise = Number(share) - Number(usualShare);
    return { harm: Math.round(rise * Number(operations)), severity: rise > CRITICAL_RISE ? "critical" : "warning" };
  },
  detect: ({ periods, withClientErrors, lookUpText }: History) => {
    const counted = withClientErrors.length > 0 ? periods.filter(countsClientErrors) : [];
    return withClientErrors.flatMap((key) => detectInName(counted, key, lookUpText(splitPairKey(key)[1])));
  },
  investigate: async ({ title, action, evidence, startedAt }, { store }, during) => {
    const { traits } = await queryAggregates(store, during, ["traits"]);
    const codes = countAnsweredCodes(await loadTraitCounts(store, traits, ["error", "answered"]));
    const [commonest] = codes;
    const part = (commonest?.count ?? 0) / sum(codes.map(({ count }) => count));
    const which = commonest ? `, ${part === 1 ? "all" : formatShare(part)} of them ${commonest.name}` : "";
    const deploy = await findDeploy(store, during, { startedAt, startErrorMs: START_ERROR_MS });
    return {
      title: `${title}${which}${deploy ? `, after the deploy of ${deploy.service} ${deploy.to}` : ""}`,
      action: deploy
        ? `Check what version ${deploy.to} of ${deploy.service} changed, and roll it back if these answers are wrong.`
        : action,
      evidence: {
        ...evidence,
        code: commonest?.name ?? null,
        ...toDeployEvidence(deploy),
      },
    };
  },
};
