// The words that describe dead letters, on screen and in the terminal.
import { formatCount, formatDuration, plural } from "../../format";
import type { DeadLetterPlace, ItemState, TrailEntry, Verdict } from "../../store/dead-letters/store";
import type { Recurrence } from "./recurrence";
import type { DeadLetterSummary } from "./summary";

export const QUESTIONS = [
  ["defect", "Is the defect fixed?"],
  ["intent", "Is the intent still valid?"],
  ["effect", "Did an earlier try take effect?"],
] as const;

export const VERDICT_WORDS: Record<Verdict, { label: string; advice: string }> = {
  safe: { label: "safe", advice: "It can be replayed." },
  already_done: { label: "already done", advice: "Its work was done. Resolve it: a replay would do that twice." },
  effect_uncertain: { label: "effect uncertain", advice: "Check the system that it wrote to before anything else." },
  expired: { label: "expired", advice: "Nobody is waiting for it any more. Discard it." },
  will_fail_again: { label: "will fail again", advice: "Fix the cause and mark it fixed, or discard the message." },
  unknown: { label: "unknown", advice: "The evidence is not enough to call it safe." },
};

export const PLACE_WORDS: Record<DeadLetterPlace, string> = {
  broker: "with the broker",
  taking: "being taken into custody",
  custody: "in custody",
  replayed: "replayed",
  gone: "gone from the broker",
  export: "only imported",
  span: "known only from a span",
  posted: "posted by the application",
};

export const ITEM_WORDS: Record<ItemState, string> = {
  waiting: "waiting",
  sending: "being sent",
  sent: "sent, not yet seen",
  done: "done",
  died: "failed again",
  doubt: "in doubt",
  skipped: "left out",
};

export function backlogSentence({ depth, verdicts, causes }: DeadLetterSummary): string {
  if (depth === 0) return "No dead letter is open.";
  const safe =
    verdicts.safe === 0
      ? "None is known to be safe"
      : `${formatCount(verdicts.safe)} ${verdicts.safe === 1 ? "is" : "are"} safe`;
  const many = causes.at(-1)?.id === null ? `more than ${causes.length - 1} causes` : plural(causes.length, "cause");
  return `${plural(depth, "dead letter is", "dead letters are")} open, from ${many}. ${safe} to replay.`;
}

export const recurrenceLabel = ({ count }: Recurrence): string =>
  count > 0 ? "recurred after its fix" : "may have recurred after its fix";

export function recurrenceSentence({ count, undated, fixedBy }: Recurrence): string {
  const since = `since ${fixedBy} marked it fixed`;
  const unknown = `${plural(undated, "message", "messages")} with an unknown time of death ${undated === 1 ? "was" : "were"} first seen`;
  if (count === 0) return `The cause may have recurred: ${unknown} ${since}.`;
  const died = `The cause has recurred: ${plural(count, "message has", "messages have")} died of it ${since}.`;
  return undated > 0 ? `${died} Another ${unknown} since then.` : died;
}

export const undatedSentence = (count: number): string =>
  `The time of death of ${plural(count, "open dead letter")} is unknown. Ages and inflow leave ${count === 1 ? "it" : "them"} out.`;

/** Says what the upgrade of a store added to an entry of an earlier release. */
export function entryRemark({ inferred, startedBy }: TrailEntry): string | null {
  if (startedBy) return `This is recorded under the planner. ${startedBy} started the replay.`;
  return inferred ? "The messages were not recorded at the time. They were worked out at an upgrade." : null;
}

export function deadLetterRetentionSentence({
  deadLettersMs,
  originalsMs,
}: Record<"deadLettersMs" | "originalsMs", number | null>): string {
  if (deadLettersMs === null) return "Dead letters are never removed.";
  const original = originalsMs === null ? "is never removed" : `is kept for ${formatDuration(originalsMs)}`;
  return `Closed dead letters are kept for ${formatDuration(deadLettersMs)}, and their audit trail for ever. One whose original Goodput holds ${original}.`;
}
