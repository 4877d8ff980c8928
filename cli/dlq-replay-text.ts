import { ITEM_WORDS, VERDICT_WORDS } from "../lib/dead-letters/audit/words";
import type { DryRun, ReplayDetail } from "../lib/dead-letters/replay/plan";
import { keptSentence, repeatSentence } from "../lib/dead-letters/replay/words";
import { formatCount, plural } from "../lib/format";
import { ITEM_STATES, VERDICTS } from "../lib/store/dead-letters/store";
import { joinLines, toPrintable } from "../lib/text/terminal";

const formatReasons = (all: ReplayDetail["skipped"]): string[] =>
  all.map(({ why, count }) => toPrintable(`  ${formatCount(count)}: ${why}`));

export function replayText(detail: ReplayDetail): string {
  const { replay, counts, verdicts, skipped, returnable } = detail;
  const held = VERDICTS.filter((verdict) => verdicts[verdict] > 0).map(
    (verdict) => `${formatCount(verdicts[verdict])} ${VERDICT_WORDS[verdict].label}`,
  );
  const kept = keptSentence(detail);
  return joinLines(
    toPrintable(
      `Replay ${replay.id} of ${replay.queue} to ${replay.targets.join(", ") || "nowhere"} is ${replay.state}. ${replay.why}`,
    ),
    ...ITEM_STATES.map((state) => counts[state] > 0 && `${formatCount(counts[state])} ${ITEM_WORDS[state]}`),
    ...formatReasons(skipped),
    held.length > 0 && `Verdicts in the plan: ${held.join(", ")}.`,
    repeatSentence(detail),
    kept,
    kept && `  To send again: goodput dlq plan --replay ${replay.id} --override REASON`,
    kept && returnable && toPrintable(`  To return: goodput dlq custody return ${replay.queue} --replay ${replay.id}`),
    replay.state === "planned" && `Nothing is sent until: goodput dlq start ${replay.id}`,
  );
}

export const dryRunText = ({ wouldSend, wouldSkip }: DryRun): string =>
  joinLines(
    `It would send ${plural(wouldSend, "message")}${wouldSkip.length ? ", and skip:" : "."}`,
    ...formatReasons(wouldSkip),
  );
