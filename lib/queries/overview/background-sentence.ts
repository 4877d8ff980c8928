// Writes the sentence that sums up background work. Client components import this file.
import { formatCount, plural } from "../../format";
import type { BackgroundKind } from "../../ledger/facts/outcomes";
import { KIND_WORDS } from "../core/background-kinds";
import type { Background } from "./background";

/** A number of runs in words. A page links it to the list of those runs. */
export interface RunsPhrase {
  text: string;
  kind: BackgroundKind;
  failed: boolean;
}

function joinPhrases(phrases: RunsPhrase[]): (string | RunsPhrase)[] {
  return phrases.flatMap((phrase, at) => (at === 0 ? [phrase] : [at === phrases.length - 1 ? " and " : ", ", phrase]));
}

/** For example: "Not counted as demand: 98 probes and 12 streams. Of these, 4 probes failed." */
export function writeBackgroundSentence({ kinds, failures }: Background): (string | RunsPhrase)[] {
  const listCounts = (measure: "runs" | "failures"): (string | RunsPhrase)[] =>
    joinPhrases(
      kinds
        .filter((each) => each[measure] > 0)
        .map(({ kind, [measure]: count }) => ({
          text:
            measure === "failures" && kinds.length === 1
              ? formatCount(count)
              : plural(count, KIND_WORDS[kind].one, KIND_WORDS[kind].many),
          kind,
          failed: measure === "failures",
        })),
    );
  return [
    "Not counted as demand: ",
    ...listCounts("runs"),
    ...(failures > 0 ? [". Of these, ", ...listCounts("failures"), " failed."] : [". None failed."]),
  ];
}
