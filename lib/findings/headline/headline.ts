// Describes a window in a few sentences, from the same diagnosis that gives its findings and alerts.

import { PROVISIONAL_MS } from "../../queries/core/horizons";
import type { Overview } from "../../queries/overview/overview";
import type { Examination } from "../findings";
import { selectPeriods } from "../incidents/subjects";
import { rate } from "../periods";
import type { Headline, HeadlineEvidence } from "./evidence";
import { writeIncidentHeadline } from "./incident";
import { readDemand } from "./phrases";
import { writeSteadyHeadline } from "./steady";

/** A silence is worth a word when this many operations would have started in it. */
const MISSED_OPERATIONS = 20;

/** Returns the time since which nothing has arrived, if that is unusually long. */
function findSilence({ window, timeline, periods }: HeadlineEvidence): number | undefined {
  const lastActive = timeline.t[timeline.values.demand?.findLastIndex(Boolean) ?? -1] ?? window.to;
  const since = lastActive + window.stepMs;
  const quietMs = Math.min(window.to, window.now) - since;
  const usual = rate(
    periods.filter(({ t }) => t < since),
    readDemand,
  );
  return window.rolling && quietMs > PROVISIONAL_MS && (quietMs / 1000) * usual > MISSED_OPERATIONS ? since : undefined;
}

export function writeHeadline({ window, summary, timeline }: Overview, examination: Examination): Headline {
  if (summary.demand === 0) return { tone: "calm", phrases: ["No operation started in this window."], episode: null };
  const all = selectPeriods(examination.history);
  // The time before the first operation is unknown, and is not a time with no demand.
  const periods = all.slice(Math.max(0, all.findIndex(readDemand)));
  const evidence = { ...examination, window, summary, timeline, periods };
  const [worst] = examination.diagnosis.incidents;
  const headline = worst ? writeIncidentHeadline(evidence, worst) : writeSteadyHeadline(evidence);
  const silentSince = findSilence(evidence);
  if (silentSince === undefined) return headline;
  return {
    ...headline,
    tone: headline.tone === "calm" ? "watch" : headline.tone,
    phrases: [
      "Nothing has arrived since ",
      { time: silentSince },
      ": traffic or telemetry has stopped. Until then: ",
      ...headline.phrases,
    ],
  };
}
