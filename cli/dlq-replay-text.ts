import { VERDICT_WORDS } from "../lib/dead-letters/audit/words";
import type { DryRun, ReplayDetail } from "../lib/dead-letters/replay/plan";
import type { Blockers } from "../lib/dead-letters/replay/reasons";
import {
  blockersSentence,
  itemWords,
  keptSentence,
  repeatSentence,
  startSentence,
} from "../lib/dead-letters/replay/words";
import { formatCount, plural } from "../lib/format";
import { ITEM_STATES, VERDICTS } from "../lib/store/dead-letters/store";
import { joinLines, toPrintable } from "../lib/text/terminal";

const formatReasons = (all: ReplayDetail["skipped"]): string[] =>
  all.map(({ why, count }) => toPrintable(`  ${formatCount(count)}: ${why}`));

const formatBlockers = (blockers: Blockers): string[] =>
  blockers.count === 0
    ? []
    : [
        blockersSentence(blockers),
        ...blockers.largest.map(
          ({ id, verdict, holds }) => `  #${id} (${VERDICT_WORDS[verdict].label}) holds back ${formatCount(holds)}`,
        ),
      ];

export function replayText(detail: ReplayDetail): string {
  const { replay, counts, verdicts, skipped, blockers, returnable, custodyWarning } = detail;
  const held = VERDICTS.filter((verdict) => verdicts[verdict] > 0).map(
    (verdict) => `${formatCount(verdicts[verdict])} ${VERDICT_WORDS[verdict].label}`,
  );
  const kept = keptSentence(detail);
  return joinLines(
    toPrintable(
      `Replay ${replay.id} of ${replay.queue} to ${replay.targets.join(", ") || "nowhere"} is ${replay.state}. ${replay.why}`,
    ),
    ...ITEM_STATES.map((state) => counts[state] > 0 && `${formatCount(counts[state])} ${itemWords(replay, state)}`),
    ...formatReasons(skipped),
    ...formatBlockers(blockers),
    toPrintable(`Planned by ${replay.actor}.${replay.startedBy ? ` Last started by ${replay.startedBy}.` : ""}`),
    held.length > 0 && `Verdicts in the plan: ${held.join(", ")}.`,
    repeatSentence(detail),
    kept,
    kept && `  To resolve: goodput dlq resolve --replay ${replay.id}`,
    kept && `  To send again: goodput dlq plan --replay ${replay.id} --override REASON`,
    kept && returnable && toPrintable(`  To return: goodput dlq custody return ${replay.queue} --replay ${replay.id}`),
    kept && custodyWarning && `    ${custodyWarning}`,
    replay.state === "planned" && startSentence(replay),
    replay.state === "planned" && `Nothing is sent until: goodput dlq start ${replay.id}`,
  );
}

export const dryRunText = ({ wouldSend, wouldSkip, blockers }: DryRun): string =>
  joinLines(
    `It would send ${plural(wouldSend, "message")}${wouldSkip.length ? ", and skip:" : "."}`,
    ...formatReasons(wouldSkip),
    ...formatBlockers(blockers),
  );
