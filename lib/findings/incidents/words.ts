// Puts causes and harm into words, for the headline, the story and alerts.

import { formatDuration, formatShare } from "../../format";
import { LULL_MS } from "../episodes";
import type { Finding } from "../finding";
import type { Harm } from "./harm";
import type { DiagnosedIncident } from "./incidents";

/** `name` is null for all the selected operations. */
export type NamedHarm = Harm & { name: string | null };

/** A name stands for the whole incident if it has this share of the lost operations. */
const MOST = 0.8;

/** Says whether a part of an incident, which was last seen at `end`, belongs in the past tense. */
export const isOver = ({ state, to }: DiagnosedIncident, end: number | null): boolean =>
  end !== null && (state !== "ongoing" || end < (to ?? Infinity) - LULL_MS);

/** Returns a title without the figures that follow its colon. */
export function shortenTitle({ title }: Finding, isPast: boolean): string {
  const short = title.split(": ", 1)[0] as string;
  return isPast
    ? short.replace(/ is (?=failing|slow|open|starved)/, " was ").replace(" has run out ", " ran out ")
    : short;
}

/** Returns what happened to the operations in the window, or undefined if they were only retried. */
export function describeHarm(harm: NamedHarm, isPast: boolean): string | undefined {
  const { name, signs, usefulShare, usualUsefulShare, meanMs, usualMeanMs } = harm;
  if (signs.includes("lost") && usefulShare !== null) {
    const usual = usualUsefulShare === null ? "" : `, down from ${formatShare(usualUsefulShare)}`;
    return `${formatShare(usefulShare)} of ${name === null ? "" : `${name} `}operations ${isPast ? "were" : "are"} useful${usual}`;
  }
  if (!signs.includes("slow") || meanMs === null) return undefined;
  return `${name} ${isPast ? "took" : "takes"} ${formatDuration(meanMs)} on average, up from ${formatDuration(usualMeanMs)}`;
}

/** Lists an incident's harm. The whole comes first, unless one name has most of the loss and other names are served. */
export function listHarms({ overall, names }: Pick<DiagnosedIncident, "overall" | "names">): NamedHarm[] {
  if (!overall?.signs.includes("lost")) return names;
  const [worst] = names;
  const whole = { ...overall, name: null };
  if (!worst || worst.lost < MOST * overall.lost) return [whole, ...names];
  return worst.demand < MOST * overall.demand ? [...names, whole] : [whole, ...names.slice(1)];
}
