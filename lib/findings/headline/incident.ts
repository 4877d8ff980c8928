// Writes the headline of a window that has an incident: the cause, the harm, the load, and how it ended.

import { formatNumber, plural } from "../../format";
import { amplification, missingParentShare, sumPeriods } from "../../queries/core/figures";
import type { DiagnosedIncident } from "../incidents/incidents";
import { describeHarm, isOver, listHarms, shortenTitle } from "../incidents/words";
import { type CountedPeriod, isWithin, rate, type TimeRange, takeUntilSilence, total } from "../periods";
import type { Headline, HeadlineEvidence, Phrase } from "./evidence";
import { countStuck, describeDemand, describeLocation, describeQueue, readDemand } from "./phrases";

/** A rate of fewer operations than this is too unsure to compare with. */
const FEWEST_USUAL = 20;
/** Attempts are mentioned from this many times the usual. */
const NOTABLE_TIMES = 1.1;

const clip = ({ from, to }: Pick<DiagnosedIncident, "from" | "to">, window: TimeRange): TimeRange => ({
  from: Math.max(from, window.from),
  to: Math.min(to ?? Infinity, window.to),
});

const describeTime = ({ from, to }: TimeRange, isPast: boolean): Phrase[] =>
  isPast ? ["From ", { time: from }, " to ", { time: to }] : ["Since ", { time: from }];

/** Returns the periods before an incident that belong to no other incident. */
function findUsualPeriods({ periods, troubledTimes }: HeadlineEvidence, { from }: DiagnosedIncident): CountedPeriod[] {
  const earlier = takeUntilSilence(periods.filter(({ t }) => t < from).reverse());
  const usual = earlier.filter((period) => !troubledTimes.some((range) => isWithin(period, range)));
  return total(usual, readDemand) >= FEWEST_USUAL ? usual : [];
}

function describeAttempts(during: CountedPeriod[], usual: CountedPeriod[], isPast: boolean): string {
  const readAttempts = ({ totals }: CountedPeriod): number => totals.attempts;
  const perStep = amplification(sumPeriods(during)) ?? 0;
  if (perStep < NOTABLE_TIMES * (amplification(sumPeriods(usual)) ?? 1)) return "";
  const times = usual.length > 0 ? rate(during, readAttempts) / rate(usual, readAttempts) : 0;
  // An operation that fails early skips its later steps, so retries do not always raise the number of attempts.
  return times >= NOTABLE_TIMES
    ? `, and attempts ${isPast ? "were" : "are"} ${formatNumber(Number(times.toPrecision(2)))} times normal`
    : `, and a step ${isPast ? "took" : "takes"} ${perStep.toFixed(2)} attempts`;
}

/** Missing spans can look like a recovery. */
function hasLostSpans({ timeline, window, periods }: HeadlineEvidence, since: number, usual: CountedPeriod[]): boolean {
  const orphanShare = (some: CountedPeriod[]): number => missingParentShare(sumPeriods(some)) ?? 0;
  const wereRefused = timeline.t.some(
    (t, at) => t >= since && ["overloaded", "refused", "badSpans"].some((kind) => timeline.values[kind]?.[at]),
  );
  const after = periods.filter((period) => isWithin(period, { from: since, to: window.to }));
  return wereRefused || orphanShare(after) > orphanShare(usual) + 0.1;
}

/** Says what caused the incident, when it was, and whom it harmed. */
function describeOnset({ window, diagnosis }: HeadlineEvidence, incident: DiagnosedIncident): Phrase[] {
  const cause = diagnosis.findings.find(({ id }) => id === incident.cause);
  const isPast = incident.state !== "ongoing";
  const title = cause && shortenTitle(cause, isOver(incident, cause.endedAt));
  const harms = listHarms(incident).sort((a, b) => Number(isOver(incident, a.to)) - Number(isOver(incident, b.to)));
  for (const harm of harms) {
    const hasEnded = isOver(incident, harm.to);
    const text = describeHarm(harm, hasEnded);
    // The figures cover only the window, so their times do too.
    if (text) return [...(title ? [`${title}. `] : []), ...describeTime(clip(harm, window), hasEnded), `, ${text}`];
  }
  if (!title)
    return [...describeTime(clip(incident, window), isPast), `, far more calls ${isPast ? "were" : "are"} retried`];
  const [lead, ...times] = describeTime(clip(incident, window), isPast);
  return [`${title}, ${(lead as string).toLowerCase()}`, ...times];
}

function describeWholeTime({ from, to, state }: DiagnosedIncident, window: TimeRange): Phrase[] {
  if (state !== "ongoing" && to !== null && to > window.to)
    return [" The whole incident lasted from ", { time: from }, " to ", { time: to }, "."];
  return from < window.from ? [" It began before this window, at ", { time: from }, "."] : [];
}

export function writeIncidentHeadline(evidence: HeadlineEvidence, incident: DiagnosedIncident): Headline {
  const { window, summary, periods, diagnosis } = evidence;
  const { state, severity, cause, overall, names } = incident;
  const episode = clip(incident, window);
  const during = periods.filter((period) => isWithin(period, episode));
  const usual = findUsualPeriods(evidence, incident);
  const isPast = state !== "ongoing";
  const stuck = countStuck(evidence);
  const load = describeDemand(during, usual).replace(" is ", isPast ? " was " : " is ");
  const recovery = hasLostSpans(evidence, episode.to, usual)
    ? " It looks better since, but spans are being lost."
    : " It has recovered since.";
  const isOnlySlow = !overall && names.every(({ signs }) => !signs.includes("lost"));
  const others = diagnosis.incidents.length - 1;
  return {
    tone: severity === "critical" && (!isPast || episode.to === window.to) ? "harm" : "watch",
    phrases: [
      ...describeOnset(evidence, incident),
      ...(cause === null && !isOnlySlow ? describeLocation(evidence, episode) : []),
      during.length > 0 ? `. ${load}${describeAttempts(during, usual, isPast)}.` : ".",
      ...describeWholeTime(incident, window),
      stuck ? describeQueue(summary.outcomes.pending, stuck) : state === "recovered" ? recovery : "",
      others > 0 ? ` This window has ${plural(others, "other incident")}.` : "",
    ].filter((phrase) => phrase !== ""),
    episode,
  };
}
