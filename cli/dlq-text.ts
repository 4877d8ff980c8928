// Formats the answers of the `goodput dlq` commands for a terminal.
import type { DeadLetterDetail, DeadLetterItem, DeadLetterList } from "../lib/dead-letters/audit/list";
import type { ReplayList } from "../lib/dead-letters/audit/replays";
import type { DeadLetterSummary } from "../lib/dead-letters/audit/summary";
import type { Trail, TrailEntryDetail, TrailItem } from "../lib/dead-letters/audit/trail";
import {
  backlogSentence,
  entryRemark,
  PLACE_WORDS,
  QUESTIONS,
  recurrenceLabel,
  recurrenceSentence,
  undatedSentence,
} from "../lib/dead-letters/audit/words";
import { replayedSentence } from "../lib/dead-letters/replay/words";
import { formatCount, formatDuration, plural, UNKNOWN } from "../lib/format";
import type { TrailEntry } from "../lib/store/dead-letters/store";
import { formatTable, joinLines, toPrintable } from "../lib/text/terminal";

const toIsoTime = (time: number): string => `${new Date(time).toISOString().slice(0, 19)}Z`;
const moreText = (next: string | number | null): string | null =>
  next === null ? null : `There are more: --cursor ${next}`;

export function summaryText(summary: DeadLetterSummary): string {
  const { queues, causes, undated } = summary;
  const queueRows = queues.map(({ queue, depth, source, inCustody, oldestAt, inflow, outflow, overdue }) => [
    queue,
    formatCount(depth),
    source?.depth == null ? UNKNOWN : formatCount(source.depth),
    formatCount(inCustody),
    oldestAt === null && depth > 0 ? "unknown" : formatDuration(oldestAt && Date.now() - oldestAt),
    ...[inflow, outflow, overdue.unclaimed, overdue.unresolved].map(formatCount),
  ]);
  const causeRows = causes.map(({ id, count, verdicts, fixed, recurred, kind, cause }) => [
    String(id ?? UNKNOWN),
    formatCount(count),
    formatCount(verdicts.safe),
    recurred ? recurrenceLabel(recurred) : fixed ? "fixed" : kind,
    cause,
  ]);
  return joinLines(
    backlogSentence(summary),
    queues.length > 0 &&
      `\n${formatTable([["Queue", "Open", "Broker", "Custody", "Oldest", "Day's inflow", "Outflow", "Unclaimed late", "Unresolved late"], ...queueRows])}`,
    undated.depth > 0 && undatedSentence(undated.depth),
    ...queues.map(({ queue, source }) => {
      const trouble = source?.failure ?? (source?.unread && `its messages are not read: ${source.unread}`);
      return !!trouble && toPrintable(`${queue}: ${trouble}`);
    }),
    ...queues.map(
      ({ queue, replayed }) =>
        replayed > 0 && toPrintable(`${queue}: ${replayedSentence(replayed)}. See: goodput dlq list --place replayed`),
    ),
    causes.length > 0 && `\n${formatTable([["Cause id", "Open", "Safe", "Kind", "Cause"], ...causeRows], [0, 3, 4])}`,
    ...causes.map(({ id, recurred }) => recurred && toPrintable(`${id}: ${recurrenceSentence(recurred)}`)),
  );
}

export function listText({ deadLetters, next }: DeadLetterList): string {
  const rows = deadLetters.map(
    ({ id, deadAt, queue, messageId, verdict, status, removedAt, owner, cause, recurred }) => [
      String(id),
      deadAt === null ? "unknown" : toIsoTime(deadAt),
      queue,
      messageId ?? UNKNOWN,
      verdict,
      removedAt ? `${status}, removed` : status,
      owner ?? UNKNOWN,
      recurred ? `${cause} (${recurrenceLabel(recurred)})` : cause,
    ],
  );
  if (rows.length === 0) return "No dead letter matches.";
  return joinLines(
    formatTable(
      [["Id", "Died", "Queue", "Message", "Verdict", "Status", "Owner", "Cause"], ...rows],
      [1, 2, 3, 4, 5, 6, 7],
    ),
    moreText(next),
  );
}

function nameMessages({ count, messages = [] }: TrailEntry & Partial<TrailItem>): string {
  const ids = [...messages.map(({ id }) => `#${id}`), ...(count > messages.length ? ["…"] : [])];
  return messages.length > 0 ? `${formatCount(count)}: ${ids.join(" ")}` : formatCount(count);
}

const formatEntries = (entries: TrailEntry[]): string =>
  formatTable(
    [
      ["Entry", "When", "Who", "What", "Messages", "Why"],
      ...entries.map((entry) => [
        String(entry.id),
        toIsoTime(entry.at),
        entry.actor,
        `${entry.action} ${entry.about}`,
        nameMessages(entry),
        [entry.note, entryRemark(entry)].filter(Boolean).join(" "),
      ]),
    ],
    [1, 2, 3, 4, 5],
  );

export const trailText = ({ trail, next }: Trail): string =>
  trail.length === 0
    ? "No action matches."
    : joinLines(
        formatEntries(trail),
        trail.some(({ count, messages }) => count > messages.length) &&
          "To list all the messages of an entry: goodput dlq trail ENTRY",
        moreText(next),
      );

export const trailEntryText = (detail: TrailEntryDetail): string =>
  joinLines(formatEntries([detail.entry]), detail.entry.count > 0 && `\n${listText(detail)}`);

function describeDeath({ deadAt, firstSeenAt, timeOf }: DeadLetterItem): string {
  if (deadAt === null) return `unknown; first seen ${toIsoTime(firstSeenAt as number)}`;
  return timeOf === "sending" ? `after it was sent at ${toIsoTime(deadAt)}` : toIsoTime(deadAt);
}

export function detailText(detail: DeadLetterDetail): string {
  const { deadLetter: item, content, audit } = detail;
  const facts = {
    Verdict: item.verdict,
    ...Object.fromEntries(
      QUESTIONS.map(([name, question]) => [question, `${detail[name].answer}. ${detail[name].evidence}`]),
    ),
    Reason: item.reason ?? item.cause,
    ...(item.recurred && { Recurrence: recurrenceSentence(item.recurred) }),
    Queue: item.queue,
    Message: item.messageId,
    Operation: item.operationId,
    Died: describeDeath(item),
    Status: item.owner ? `${item.status}, ${item.owner}` : item.status,
    ...(item.closedAt !== null && {
      Closed: `${toIsoTime(item.closedAt)} by ${item.closedBy ?? UNKNOWN}: ${item.closedReason || "no reason given"}`,
    }),
    ...(item.removedAt === null
      ? { Original: PLACE_WORDS[item.place], Payload: content.payload ?? `${plural(content.bytes, "byte")}, not kept` }
      : { Removed: `${toIsoTime(item.removedAt)} by retention, with its payload and headers` }),
  };
  return joinLines(
    formatTable(
      Object.entries(facts).map(([name, value]) => [name, value ?? UNKNOWN]),
      [0, 1],
    ),
    audit.length > 0 && `\n${formatEntries(audit)}`,
  );
}

export const replaysText = ({ replays, next }: ReplayList): string =>
  joinLines(
    formatTable(
      [
        ["Id", "Planned", "By", "Started", "By", "Queue", "State"],
        ...replays.map(({ id, plannedAt, actor, startedAt, startedBy, queue, state, why }) => [
          String(id),
          toIsoTime(plannedAt),
          actor,
          startedAt === null ? UNKNOWN : toIsoTime(startedAt),
          startedBy ?? UNKNOWN,
          queue,
          `${state} ${why}`,
        ]),
      ],
      [1, 2, 3, 4, 5, 6],
    ),
    moreText(next),
  );
