import { sum } from "../../collections";
import { formatCount, formatNumber, formatRate, formatShare, plural } from "../../format";
import { EXPORT_DELAY_MS, PROVISIONAL_MS } from "../core/horizons";
import type { Totals } from "../core/summary";
import type { Window } from "../core/window";
import { type Episode, latestEpisode, type TimeStep } from "./episode";

/** Times and layers are left for the page to write, in the reader's zone and as links. */
export type Phrase = string | { time: number } | { from: string | null; to: string };

export interface Headline {
  tone: "calm" | "watch" | "harm";
  phrases: Phrase[];
  /** The stretch that it is about, when there is one. */
  episode: { from: number; to: number } | null;
}

export interface LayerTrouble {
  from: string | null;
  to: string;
  service: string | null;
  retries: number;
  failures: number;
}

export interface Trouble {
  layers: LayerTrouble[];
  /** In all layers, of which only the busiest and the worst may be listed. */
  retries: number;
}

export interface HeadlineEvidence<M extends TimeStep> {
  window: Window;
  totals: Totals;
  /** Those of the window, after those of the one before it. Only where something is known. */
  moments: M[];
  troubleIn(moments: M[]): Trouble;
  /** Whether spans were refused or went missing during these moments. */
  lossIn(moments: M[]): boolean;
}

const FEW = 40;

const rateOf = (moments: TimeStep[], measure: "demand" | "attempts" | "useful"): number =>
  sum(moments.map(({ flow }) => flow[measure])) / sum(moments.map(({ seconds }) => seconds));

function demandSentence(now: TimeStep[], before: TimeStep[]): string {
  const [rate, normal] = [rateOf(now, "demand"), rateOf(before, "demand")];
  const counted = Math.min(...[now, before].map((moments) => sum(moments.map(({ flow }) => flow.demand))));
  if (before.length === 0) return `Demand is ${formatRate(rate)}. `;
  if (Math.abs(rate - normal) <= Math.max(rate, normal) * Math.max(0.2, 3 / Math.sqrt(counted || 10)))
    return `Demand is flat at ${formatRate(rate)}. `;
  return `Demand is ${rate > normal ? "up" : "down"} from ${formatRate(normal)} to ${formatRate(rate)}. `;
}

/** Where the retries are made; with none, where failures start, as they are passed up from there. */
function place({ layers: trouble, retries: retried }: Trouble, lead: string): Phrase[] {
  const failed = Math.max(0, ...trouble.map(({ failures }) => failures));
  if (retried > failed / 4 && trouble.length > 0) {
    const worst = trouble.reduce((a, b) => (b.retries > a.retries ? b : a));
    return [`${lead}${worst.retries > retried / 2 ? "mostly" : "most of all"} at `, { from: worst.from, to: worst.to }];
  }
  const failing = trouble.filter(({ failures }) => failures > 0 && failures >= 0.8 * failed);
  const source = failing.find(
    (layer) => !failing.some((other) => other !== layer && other.from === (layer.service ?? layer.to)),
  );
  return source ? [", with failures starting at ", { from: source.from, to: source.to }] : [];
}

function episodeHeadline<M extends TimeStep>(
  { window, moments, troubleIn, lossIn }: HeadlineEvidence<M>,
  { during, normal, ongoing }: Episode<M>,
): Headline {
  const [first, last] = [during[0] as M, during.at(-1) as M];
  const episode = { from: first.t, to: last.t + window.stepMs };
  const are = ongoing ? "are" : "were";
  const times = rateOf(during, "attempts") / rateOf(normal, "attempts");
  const useful = rateOf(during, "useful") / rateOf(normal, "useful");
  const attempts =
    times >= 1.1
      ? `Attempts ${are} ${formatNumber(Number(times.toPrecision(2)))} times normal`
      : `Attempts ${are} ${times > 0.9 ? "as" : "below"} normal`;
  const drop = useful === 0 ? 100 : Math.min(99, Math.round(100 * (1 - useful)));
  const results = useful < 0.9 ? `${are} down ${drop}%` : ongoing ? "are holding" : "held";
  const when: Phrase[] = ongoing
    ? [" since ", { time: episode.from }]
    : [" from ", { time: episode.from }, " to ", { time: episode.to }];
  const after = moments.filter(({ t }) => t >= episode.to);
  const since = ongoing
    ? ""
    : lossIn(after)
      ? " It looks better since, but spans are being lost."
      : " It has recovered since.";
  const usefulShare =
    sum(during.map(({ totals }) => totals.outcomes.useful)) / sum(during.map(({ totals }) => totals.demand));
  return {
    tone: ongoing && (useful < 0.9 || usefulShare < 0.8) ? "harm" : "watch",
    phrases: [
      demandSentence(during, normal),
      `${attempts} and useful results ${results}`,
      ...when,
      ...place(troubleIn(during), ", "),
      `.${since}`,
    ],
    episode,
  };
}

function steadyHeadline<M extends TimeStep>(
  { window, totals, moments, troubleIn }: HeadlineEvidence<M>,
  settled: M[],
): Headline {
  const shown = moments.filter(({ t }) => t + window.stepMs > window.from);
  const few = totals.demand < FEW || settled.length < 2;
  const judged = few ? [totals] : settled.filter((moment) => shown.includes(moment)).map((moment) => moment.totals);
  const total = (read: (each: Totals) => number): number => sum(judged.map(read));
  const ended = total(({ demand, outcomes }) => demand - outcomes.pending);
  const share = ended ? total(({ outcomes }) => outcomes.useful) / ended : 1;
  const amplification =
    total(({ attempts }) => attempts) /
    Math.max(
      1,
      total(({ steps }) => steps),
    );
  const recent = Math.ceil(settled.length / 8);
  const queued = total(({ outcomes }) => outcomes.pending);
  const opening = few
    ? `${plural(totals.demand, "operation")} took ${plural(totals.attempts, "attempt")}, and ${formatCount(totals.outcomes.useful)} ${totals.outcomes.useful === 1 ? "was" : "were"} useful`
    : `${demandSentence(settled.slice(-recent), settled.slice(0, -recent))}A step takes ${amplification.toFixed(2)} attempts and ${formatShare(ended ? share : null)} of ${queued ? "finished " : ""}operations are useful`;
  const troubled = share < 0.95 || amplification > 1.1;
  return {
    tone: share < 0.8 ? "harm" : troubled ? "watch" : "calm",
    phrases: [
      opening,
      ...(troubled ? place(troubleIn(shown), ", with retries ") : []),
      queued ? `. ${plural(queued, "operation")} ${queued === 1 ? "is" : "are"} still queued.` : ".",
    ],
    episode: null,
  };
}

/** What the window shows, in a sentence or two. */
export function writeHeadline<M extends TimeStep>(evidence: HeadlineEvidence<M>): Headline {
  const { window, totals, moments } = evidence;
  if (totals.demand === 0) return { tone: "calm", phrases: ["No operation started in this window."], episode: null };

  // Silence is judged apart: it says nothing about how work is going.
  const lastActive = moments.findLastIndex(({ flow }) => flow.demand > 0);
  const active = moments.slice(
    moments.findIndex(({ flow }) => flow.demand > 0),
    lastActive + 1,
  );
  const quietSince = (moments[lastActive]?.t ?? window.to) + window.stepMs;
  const quietMs = Math.min(window.to, window.now) - quietSince;
  const silent = window.rolling && quietMs > PROVISIONAL_MS && (quietMs / 1000) * rateOf(active, "demand") > 20;

  // A long step is hardly changed by its last few seconds.
  const settled = active.filter(
    ({ t, seconds }) => t + seconds * 1000 <= window.now - EXPORT_DELAY_MS || seconds * 1000 >= 10 * EXPORT_DELAY_MS,
  );
  const episode = latestEpisode(settled);
  const inWindow = episode && (episode.during.at(-1) as M).t >= window.from;
  const headline = inWindow ? episodeHeadline(evidence, episode) : steadyHeadline(evidence, settled);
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
