import type { NamedLayer } from "../../format";
import type { Overview } from "../../queries/overview/overview";
import type { Examination } from "../findings";
import type { CountedPeriod } from "../periods";

/** The page formats times and layers itself, so that times are in the reader's zone and layers are links. */
export type Phrase = string | { time: number } | NamedLayer;

export interface Headline {
  tone: "calm" | "watch" | "harm";
  phrases: Phrase[];
  /** The part of the window that the headline's incident covers, if there is one. */
  episode: { from: number; to: number } | null;
}

export interface HeadlineEvidence extends Examination, Pick<Overview, "window" | "summary" | "timeline"> {
  /** The settled periods of the selection, from its first operation on. They begin before the window. */
  periods: CountedPeriod[];
}
