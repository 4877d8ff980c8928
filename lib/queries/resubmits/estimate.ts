// Estimates how many operations of a window are users' own retries. It changes no other figure.
import { groupBy, sum } from "../../collections";
import { overlaps } from "../../store/ranges";
import { readSealing } from "../../store/sealing/state";
import { queryExtent } from "../core/extent";
import { type Selection, toMillis, toRange } from "../core/selection";
import { queryTotals } from "../core/summary";
import { recountOperations } from "../operations/find";
import { type ListOptions, listOperations } from "../operations/list";
import { FAILURES, type ResubmitEstimate, type UnknownReason } from "./answers";
import type { WorkBudget } from "./budget";
import { type CandidatePeriod, countCandidates, drawPeriod, MOST_CANDIDATES, queryCandidatePeriod } from "./periods";
import { LONGEST_GAP, mayBeRepeated, type Resubmit } from "./repeats";
import { type ResubmitContext, ResubmitSearch, type ResubmitVerdict } from "./search";

const MOST_DRAWS = 8191;
const MOST_EXAMPLES = 50;
/** A smaller sample is not scaled up, unless it holds at least half of the candidates. */
const SMALLEST_SAMPLE = { periods: 3, candidates: 30 };
/** An operation with more attempts is left out, because reading it would take longer than reading all the others. */
const MOST_ATTEMPTS = 2000;

interface ExaminedPeriod {
  candidates: number;
  draws: number;
  /** One verdict for each candidate that is an untagged request. */
  verdicts: ResubmitVerdict[];
  /** How many requests each verdict stands for. It is 1 unless the period had too many failures to list. */
  weight: number;
}

async function examinePeriod(
  context: ResubmitContext,
  search: ResubmitSearch,
  selection: Selection,
  period: CandidatePeriod,
  now: number,
): Promise<ExaminedPeriod | undefined> {
  const list = async (count: number, options: ListOptions) => {
    if (count === 0) return [];
    search.budget.spend("query", 5);
    const within = { ...selection, from: period.from, to: period.to };
    return (await listOperations(context.store, within, { ...options, limit: 2 * MOST_CANDIDATES })).found;
  };
  const failed = await list(period.failed, { outcome: FAILURES });
  // No list is sorted by duration, but the work of a request is at least its duration.
  const slowest = await list(period.slow, { outcome: ["useful"], sort: "work" });
  const records = [...failed, ...slowest]
    .filter(({ account }) => mayBeRepeated(account) && account.attemptRecords.length <= MOST_ATTEMPTS)
    .flatMap(({ record }) => (record.key.identity === "inferred" ? record : []));
  search.budget.spend("recount", records.length);
  const operations = (await recountOperations(context, records, now)).flatMap((operation) => operation ?? []);
  const requests = await search.readRequests(operations);
  const followed = await search.follow(requests.filter((each) => typeof each !== "string"));
  return (
    followed && {
      candidates: countCandidates(period),
      draws: 0,
      verdicts: [...followed, ...requests.filter((each) => typeof each === "string")],
      weight: failed.length > 0 ? Math.max(1, period.failed / failed.length) : 1,
    }
  );
}

/** Examines periods until all the candidates have been examined, or the budget is spent. */
async function examinePeriods(
  context: ResubmitContext,
  search: ResubmitSearch,
  selection: Selection,
  whole: CandidatePeriod,
  now: number,
): Promise<ExaminedPeriod[]> {
  const examined = new Map<CandidatePeriod, ExaminedPeriod>();
  for (let draw = 1, left = countCandidates(whole); left > 0 && draw <= MOST_DRAWS; draw++) {
    const period = await drawPeriod(context.store, selection, whole, draw, search.budget);
    if (!examined.has(period)) {
      const result = search.budget.isSpent ? undefined : await examinePeriod(context, search, selection, period, now);
      if (!result) break;
      examined.set(period, result);
      left -= result.candidates;
    }
    (examined.get(period) as ExaminedPeriod).draws++;
  }
  return [...examined.values()].filter(({ candidates }) => candidates > 0);
}

/** Gives each verdict the number of requests that it stands for. In a sample, every draw has the same weight. */
function weighVerdicts(periods: ExaminedPeriod[], candidates: number, isSample: boolean) {
  const perDraw = candidates / sum(periods.map(({ draws }) => draws));
  return periods.flatMap((period) => {
    const weight = period.weight * (isSample ? (perDraw * period.draws) / period.candidates : 1);
    return period.verdicts.map((verdict) => ({ verdict, weight }));
  });
}

type WeighedVerdicts = ReturnType<typeof weighVerdicts>;

const sumWeights = (weighed: WeighedVerdicts): number => sum(weighed.map(({ weight }) => weight));

function summariseUnknown(weighed: WeighedVerdicts): ResubmitEstimate["unknown"] {
  const unknown = weighed.filter(({ verdict }) => typeof verdict === "string");
  const [commonest] = [...groupBy(unknown, ({ verdict }) => verdict as UnknownReason)].sort(
    ([, a], [, b]) => sumWeights(b) - sumWeights(a),
  );
  return commonest ? { share: sumWeights(unknown) / sumWeights(weighed), reason: commonest[0] } : null;
}

function chooseExamples(resubmits: Resubmit[]): Resubmit[] {
  const stride = Math.ceil(resubmits.length / MOST_EXAMPLES);
  return resubmits.toSorted((a, b) => a.next.request.start - b.next.request.start).filter((_, at) => at % stride === 0);
}

/**
 * A resubmit belongs to the window in which it started, as it does for demand. So the estimates of two windows say how
 * much of a rise in demand is resubmits. The work is bounded, but can take a second or two.
 */
export async function estimateResubmits(
  context: ResubmitContext,
  selection: Selection,
  now: number,
  budget?: WorkBudget,
): Promise<ResubmitEstimate> {
  const { store } = context;
  const { demand, inferred } = await queryTotals(store, selection);
  const none: ResubmitEstimate = { demand, estimate: 0, candidates: 0, examined: 0, unknown: null, examples: [] };
  const extent = inferred > 0 ? await queryExtent(store, selection) : undefined;
  if (!extent) return none;

  const range = toRange(selection);
  const { sealed } = await readSealing(store);
  if (overlaps(sealed, range)) return { ...none, estimate: null, unknown: { share: 1, reason: "sealed" } };
  const from = overlaps(sealed, { from: range.from - LONGEST_GAP, to: range.to })
    ? toMillis(range.from)
    : extent.from - toMillis(LONGEST_GAP);
  const whole = await queryCandidatePeriod(store, { ...selection, from, to: Math.min(extent.to, toMillis(range.to)) });

  const search = new ResubmitSearch(context, budget);
  const periods = await examinePeriods(context, search, selection, whole, now);
  const candidates = countCandidates(whole);
  const examined = Math.min(candidates, sum(periods.map((period) => period.candidates)));
  const weighed = weighVerdicts(periods, candidates, examined < candidates);
  const unknown = summariseUnknown(weighed);
  const counts = { ...none, candidates, examined };
  if (unknown && unknown.share > 0.5) return { ...counts, estimate: null, unknown };
  const isSmall = periods.length < SMALLEST_SAMPLE.periods || examined < SMALLEST_SAMPLE.candidates;
  if (isSmall && examined < candidates / 2)
    return { ...counts, estimate: null, unknown: { share: 1, reason: "tooBusy" } };

  const found = weighed.flatMap(({ verdict, weight }) => {
    if (typeof verdict !== "object") return [];
    const { startedAt } = verdict.next.operation.account;
    return startedAt >= range.from && startedAt < range.to ? { verdict, weight } : [];
  });
  return {
    ...counts,
    estimate: Math.min(demand, Math.round(sumWeights(found))),
    unknown,
    examples: await search.toPairs(chooseExamples(found.map(({ verdict }) => verdict)), now),
  };
}
