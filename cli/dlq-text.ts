// Formats the answers of the `goodput dlq` commands for a terminal.
import type { DeadLetterDetail, DeadLetterList } from "../lib/dead-letters/audit/list";
import type { DeadLetterSummary } from "../lib/dead-letters/audit/summary";
import { backlogSentence, PLACE_WORDS, QUESTIONS } from "../lib/dead-letters/audit/words";
import { replayedSentence } from "../lib/dead-letters/replay/words";
import { formatCount, formatDuration, plural, UNKNOWN } from "../lib/format";
import type { Replay } from "../lib/store/dead-letters/store";
import { formatTable, joinLines, toPrintable } from "../lib/text/terminal";

const toIsoTime = (time: number): string => `${new Date(time).toISOString().slice(0, 19)}Z`;

export function summaryText(summary: DeadLetterSummary): string {
  const { queues, causes } = summary;
  const queueRows = queues.map(({ queue, depth, source, inCustody, oldestAt, inflow, outflow, overdue }) => [
    queue,
    formatCount(depth),
    source?.depth == null ? UNKNOWN : formatCount(source.depth),
    formatCount(inCustody),
    formatDuration(oldestAt && Date.now() - oldestAt),
    ...[inflow, outflow, overdue.unclaimed, overdue.unresolved].map(formatCount),
  ]);
  const causeRows = causes.map(({ id, count, verdicts, fixed, kind, cause }) => [
    String(id ?? UNKNOWN),
    formatCount(count),
    formatCount(verdicts.safe),
    fixed ? "fixed" : kind,
    cause,
  ]);
  return joinLines(
    backlogSentence(summary),
    queues.length > 0 &&
      `\n${formatTable([["Queue", "Open", "Broker", "Custody", "Oldest", "Day's inflow", "Outflow", "Unclaimed late", "Unresolved late"], ...queueRows])}`,
    ...queues.map(({ queue, source }) => {
      const trouble = source?.failure ?? (source?.unread && `its messages are not read: ${source.unread}`);
      return !!trouble && toPrintable(`${queue}: ${trouble}`);
    }),
    ...queues.map(
      ({ queue, replayed }) =>
        replayed > 0 && toPrintable(`${queue}: ${replayedSentence(replayed)}. See: goodput dlq list --place replayed`),
    ),
    causes.length > 0 && `\n${formatTable([["Cause id", "Open", "Safe", "Kind", "Cause"], ...causeRows], [0, 3, 4])}`,
  );
}

export function listText({ deadLetters, next }: DeadLetterList): string {
  const rows = deadLetters.map(({ id, deadAt, queue, messageId, verdict, owner, cause }) => [
    String(id),
    toIsoTime(deadAt),
    queue,
    messageId ?? UNKNOWN,
    verdict,
    owner ?? UNKNOWN,
    cause,
  ]);
  if (rows.length === 0) return "No dead letter matches.";
  return joinLines(
    formatTable([["Id", "Died", "Queue", "Message", "Verdict", "Owner", "Cause"], ...rows], [1, 2, 3, 4, 5, 6]),
    next && `There are more: --cursor ${next}`,
  );
}

export const trailText = (trail: DeadLetterDetail["audit"]): string =>
  formatTable(
    [
      ["When", "Who", "What", "Messages", "Note"],
      ...trail.map(({ at, actor, action, about, count, note }) => [
        toIsoTime(at),
        actor,
        `${action} ${about}`,
        formatCount(count),
        note,
      ]),
    ],
    [0, 1, 2, 4],
  );

export function detailText(detail: DeadLetterDetail): string {
  const { deadLetter: item, content, audit } = detail;
  const facts = {
    Verdict: item.verdict,
    ...Object.fromEntries(
      QUESTIONS.map(([name, question]) => [question, `${detail[name].answer}. ${detail[name].evidence}`]),
    ),
    Reason: item.reason ?? item.cause,
    Queue: item.queue,
    Message: item.messageId,
    Operation: item.operationId,
    Died: toIsoTime(item.deadAt),
    Status: item.owner ? `${item.status}, ${item.owner}` : item.status,
    Original: PLACE_WORDS[item.place],
    Payload: content.payload ?? `${plural(content.bytes, "byte")}, not kept`,
  };
  return joinLines(
    formatTable(
      Object.entries(facts).map(([name, value]) => [name, value ?? UNKNOWN]),
      [0, 1],
    ),
    audit.length > 0 && `\n${trailText(audit)}`,
  );
}

export const replaysText = ({ replays }: { replays: Replay[] }): string =>
  formatTable(
    [
      ["Id", "Planned", "By", "Queue", "State"],
      ...replays.map(({ id, plannedAt, actor, queue, state, why }) => [
        String(id),
        toIsoTime(plannedAt),
        actor,
        queue,
        `${state} ${why}`,
      ]),
    ],
    [1, 2, 3, 4],
  );
