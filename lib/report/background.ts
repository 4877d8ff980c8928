// What a report says about background work, and about operations that may be background work.
import { formatCount, formatDuration, plural } from "../format";
import { KIND_WORDS } from "../queries/core/background-kinds";
import type { Suspect } from "../queries/coverage/suspects";
import type { Background, BackgroundCounts } from "../queries/overview/background";
import { writeBackgroundSentence } from "../queries/overview/background-sentence";

export const describeBackground = (background: Background): string =>
  writeBackgroundSentence(background)
    .map((phrase) => (typeof phrase === "string" ? phrase : phrase.text))
    .join("");

const formatCounts = ({ runs, failures, attempts, workMs }: BackgroundCounts): string[] => [
  ...[runs, failures, attempts].map(formatCount),
  formatDuration(workMs),
];

/** The first row is the header, and the first three columns hold text. */
export const tabulateBackground = ({ sources, other }: Background): string[][] => [
  ["Name", "Service", "Kind", "Runs", "Failed", "Attempts", "Work"],
  ...sources.map((source) => [source.name, source.service, KIND_WORDS[source.kind].label, ...formatCounts(source)]),
  ...(other ? [[plural(other.sources, "other"), "", "", ...formatCounts(other)]] : []),
];

export const describeSuspect = ({ name, evidence, operations }: Suspect): string =>
  `Goodput does not know whether ${name} is demand, and counts its ${plural(operations, "operation")}. ${evidence} The Coverage page shows what would change without it.`;
