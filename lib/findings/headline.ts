import { formatShare } from "../format";
import type { Headline, Phrase } from "../queries/overview/headline";
import type { Finding } from "./finding";

/**
 * Adds the worst jump in 4xx answers to a headline. Such answers count as useful, so by its own figures the headline
 * would say that all is well. `findings` must have the worst finding first.
 */
export function addFindingsToHeadline(headline: Headline, findings: Finding[]): Headline {
  const jump = findings.find(({ kind }) => kind === "client_error_jump");
  if (!jump) return headline;
  const { evidence, startedAt, endedAt, severity } = jump;
  const answers = `${formatShare(Number(evidence.share))} of ${evidence.name} requests`;
  const when: Phrase[] =
    endedAt === null
      ? [`${answers} have had a 4xx answer since `, { time: startedAt }]
      : [`${answers} had a 4xx answer from `, { time: startedAt }, " to ", { time: endedAt }];
  const sentence = [...when, `, up from ${formatShare(Number(evidence.usualShare))}.`];
  if (headline.tone === "harm") return { ...headline, phrases: [...headline.phrases, " ", ...sentence] };
  const tone = endedAt === null && severity === "critical" ? "harm" : "watch";
  // A calm headline has nothing to add, and its useful share would seem to contradict this sentence.
  return { ...headline, tone, phrases: headline.tone === "calm" ? sentence : [...sentence, " ", ...headline.phrases] };
}
