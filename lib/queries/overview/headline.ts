import { sum } from "../../collections";
import {
  formatCount,
  formatDuration,
  formatNumber,
  formatRate,
  formatShare,
  type NamedLayer,
  plural,
} from "../../format";
import { amplification, sumPeriods, usefulShare } from "../core/figures";
import { EXPORT_DELAY_MS, PROVISIONAL_MS } from "../core/horizons";
import type { Totals } from "../core/summary";
import type { Window } from "../core/window";
import { toNamedLayer } from "../layers/layer-callees";
import { type Episode, findLatestEpisode, type TimeStep } from "./episode";

/** The page formats times and layers itself, so that times are in the reader's zone and layers are links. */
export type Phrase = string | { time: number } | NamedLayer;

export interface Headline {
  tone: "calm" | "watch" | "harm";
  phrases: Phrase[];
  /** The time range of the episode that the headline describes, if there is one. */
  episode: { from: number; to: number } | null;
}

export interface LayerTrouble extends NamedLayer {
  service: string | null;
  retries: number;
  failures: number;
}

export interface Trouble {
  layers: LayerTrouble[];
  /** The retries of all layers. `layers` may list only the busiest and the worst. */
  retries: number;
}

export interface HeadlineEvidence<M extends TimeStep> {
  window: Window;
  totals: Totals;
  /** The periods of the previous window and then of this window. Periods about which nothing is known are left out. */
  periods: M[];
  findTrouble(periods: M[]): Trouble;
  /** Says whether spans were refused or went missing during these periods. */
  hasLostSpans(periods: M[]): boolean;
}

const FEW = 40;

const meanRate = (periods: TimeStep[], measure: "demand" | "attempts" | "useful"): number =>
  sum(periods.map(({ flow }) => flow[measure])) / sum(periods.map(({ seconds }) => seconds));

function describeDemand(now: TimeStep[], before: TimeStep[]): string {
  const [rate, normal] = [meanRate(now, "demand"), meanRate(before, "demand")];
  const counted = Math.min(...[now, before].map((periods) => sum(periods.map(({ flow }) => flow.demand))));
  if (before.length === 0) return `Demand is ${formatRate(rate)}. `;
  if (Math.abs(rate - normal) <= Math.max(rate, normal) * Math.max(0.2, 3 / Math.sqrt(counted || 10)))
    return `Demand is flat at ${formatRate(rate)}. `;
  return `Demand is ${rate > normal ? "up" : "down"} from ${formatRate(normal)} to ${formatRate(rate)}. `;
}

/**
 * Names the layer that makes the retries. If there are few retries, names the innermost failing layer, because failures
 * are passed up from there.
 */
function describeLocation({ layers: trouble, retries: retried }: Trouble, lead: string): Phrase[] {
  const failed = Math.max(0, ...trouble.map(({ failures }) => failures));
  if (retried > failed / 4 && trouble.length > 0) {
    const worst = trouble.reduce((a, b) => (b.retries > a.retries ? b : a));
    return [`${lead}${worst.retries > retried / 2 ? "mostly" : "most of all"} at `, toNamedLayer(worst)];
  }
  const failing = trouble.filter(({ failures }) => failures > 0 && failures >= 0.8 * failed);
  const source = failing.find(
    (layer) => !failing.some((other) => other !== layer && other.from === (layer.service ?? layer.to)),
  );
  return source ? [", with failures starting at ", toNamedLayer(source)] : [];
}

/** A queue is worth a look when more than this share of operations have waited in it for a long time. */
const STUCK_SHARE = 0.05;

/**
 * Counts the operations that are still queued long after they started, or returns 0 if they are too few to matter.
 * The useful share leaves queued operations out, so without this count a stalled consumer would look calm.
 */
function countStuck<M extends TimeStep>({ window, periods }: HeadlineEvidence<M>): number {
  const old = periods.filter(
    ({ t, totals }) =>
      totals.demand > 0 && t + window.stepMs > window.from && t + window.stepMs <= window.now - PROVISIONAL_MS,
  );
  const isStuck = (periods: M[]): boolean => {
    const { demand, outcomes } = sumPeriods(periods);
    return outcomes.pending > STUCK_SHARE * demand;
  };
  // A stall that has just begun is a small part of a long window, so the latest periods are also checked by themselves.
  const latest = old.slice(-Math.ceil(old.length / 8));
  return isStuck(old) || isStuck(latest) ? sumPeriods(old).outcomes.pending : 0;
}

function describeQueue(queued: number, stuck: number): string {
  if (queued === 0) return "";
  const which = stuck < queued ? `, at least ${formatCount(stuck)} of them` : "";
  const wait = stuck ? `${which} after more than ${formatDuration(PROVISIONAL_MS)}` : "";
  return ` ${plural(queued, "operation")} ${queued === 1 ? "is" : "are"} still queued${wait}.`;
}

function describeAttempts(during: TimeStep[], normal: TimeStep[], ongoing: boolean): string {
  const are = ongoing ? "are" : "were";
  const times = meanRate(during, "attempts") / meanRate(normal, "attempts");
  if (times >= 1.1) return `Attempts ${are} ${formatNumber(Number(times.toPrecision(2)))} times normal`;
  // An operation that fails early skips its later steps, so retries do not always raise the number of attempts.
  const perStep = amplification(sumPeriods(during)) ?? 0;
  if (perStep >= 1.1 * (amplification(sumPeriods(normal)) ?? 1))
    return `A step ${ongoing ? "takes" : "took"} ${perStep.toFixed(2)} attempts`;
  return `Attempts ${are} ${times > 0.9 ? "as" : "below"} normal`;
}

function writeEpisodeHeadline<M extends TimeStep>(
  { window, totals, periods, findTrouble, hasLostSpans }: HeadlineEvidence<M>,
  { during, normal, ongoing }: Episode<M>,
  stuck: number,
): Headline {
  const [first, last] = [during[0] as M, during.at(-1) as M];
  const episode = { from: first.t, to: last.t + window.stepMs };
  const are = ongoing ? "are" : "were";
  const useful = meanRate(during, "useful") / meanRate(normal, "useful");
  const drop = useful === 0 ? 100 : Math.min(99, Math.round(100 * (1 - useful)));
  const results = useful < 0.9 ? `${are} down ${drop}%` : ongoing ? "are holding" : "held";
  const when: Phrase[] = ongoing
    ? [" since ", { time: episode.from }]
    : [" from ", { time: episode.from }, " to ", { time: episode.to }];
  const after = periods.filter(({ t }) => t >= episode.to);
  const since =
    ongoing || stuck
      ? ""
      : hasLostSpans(after)
        ? " It looks better since, but spans are being lost."
        : " It has recovered since.";
  const share = usefulShare(sumPeriods(during));
  return {
    tone: ongoing && (useful < 0.9 || (share !== null && share < 0.8)) ? "harm" : "watch",
    phrases: [
      describeDemand(during, normal),
      `${describeAttempts(during, normal, ongoing)} and useful results ${results}`,
      ...when,
      ...describeLocation(findTrouble(during), ", "),
      `.${since}${stuck ? describeQueue(totals.outcomes.pending, stuck) : ""}`,
    ],
    episode,
  };
}

function writeSteadyHeadline<M extends TimeStep>(
  { window, totals, periods, findTrouble }: HeadlineEvidence<M>,
  settled: M[],
  stuck: number,
): Headline {
  const shown = periods.filter(({ t }) => t + window.stepMs > window.from);
  const few = totals.demand < FEW || settled.length < 2;
  const settledInWindow = settled.filter((period) => shown.includes(period));
  const counts = few || settledInWindow.length === 0 ? totals : sumPeriods(settledInWindow);
  const share = usefulShare(counts);
  const isShareBelow = (limit: number): boolean => share !== null && share < limit;
  const perStep = amplification(counts) ?? 0;
  const recent = Math.ceil(settled.length / 8);
  const queued = counts.outcomes.pending;
  const results =
    share === null
      ? "no operation has succeeded or failed"
      : `${formatShare(share)} of ${queued ? "finished " : ""}operations are useful`;
  const opening = few
    ? `${plural(totals.demand, "operation")} took ${plural(totals.attempts, "attempt")}, and ${formatCount(totals.outcomes.useful)} ${totals.outcomes.useful === 1 ? "was" : "were"} useful`
    : `${describeDemand(settled.slice(-recent), settled.slice(0, -recent))}A step takes ${perStep.toFixed(2)} attempts and ${results}`;
  const troubled = isShareBelow(0.95) || perStep > 1.1;
  return {
    tone: isShareBelow(0.8) ? "harm" : troubled || stuck ? "watch" : "calm",
    phrases: [
      opening,
      ...(troubled ? describeLocation(findTrouble(shown), ", with retries ") : []),
      `.${describeQueue(queued, stuck)}`,
    ],
    episode: null,
  };
}

/** Describes the window in a sentence or two. */
export function writeHeadline<M extends TimeStep>(evidence: HeadlineEvidence<M>): Headline {
  const { window, totals, periods } = evidence;
  if (totals.demand === 0) return { tone: "calm", phrases: ["No operation started in this window."], episode: null };

  // Silence is reported separately, because it does not show how well work is going.
  const lastActive = periods.findLastIndex(({ flow }) => flow.demand > 0);
  const active = periods.slice(
    periods.findIndex(({ flow }) => flow.demand > 0),
    lastActive + 1,
  );
  const quietSince = (periods[lastActive]?.t ?? window.to) + window.stepMs;
  const quietMs = Math.min(window.to, window.now) - quietSince;
  const silent = window.rolling && quietMs > PROVISIONAL_MS && (quietMs / 1000) * meanRate(active, "demand") > 20;

  // A long step counts as settled at once, because its last few seconds hardly change it.
  const settled = active.filter(
    ({ t, seconds }) => t + seconds * 1000 <= window.now - EXPORT_DELAY_MS || seconds * 1000 >= 10 * EXPORT_DELAY_MS,
  );
  const episode = findLatestEpisode(settled);
  const inWindow = episode && (episode.during.at(-1) as M).t >= window.from;
  const stuck = countStuck(evidence);
  const headline = inWindow
    ? writeEpisodeHeadline(evidence, episode, stuck)
    : writeSteadyHeadline(evidence, settled, stuck);
  if (!silent) return headline;
  const silence: Phrase[] = [
    "Nothing has arrived since ",
    { time: quietSince },
    ": traffic or telemetry has stopped. Until then: ",
  ];
  return {
    ...headline,
    tone: headline.tone === "calm" ? "watch" : headline.tone,
    phrases: [...silence, ...headline.phrases],
  };
}
