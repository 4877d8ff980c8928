// The table of dead letters in an export.
import type { DeadLetter, DeadLetterFilter } from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { readPages } from "../records";
import { type Judgement, judgeDeadLetters } from "../verdicts/judge";
import { type ExportRow, toIsoTime } from "./export-table";
import { type DeadLetterItem, toDeadLetterItems } from "./list";
import { recurrenceLabel } from "./words";

/** Programs may read the columns by position, so a new column goes at the end. */
export const MESSAGE_COLUMNS = [
  "id",
  "queue",
  "origin",
  "messageId",
  "operationId",
  "deadAt",
  "cause",
  "verdict",
  "defect",
  "intent",
  "effect",
  "status",
  "owner",
  "closedBy",
  "closedAt",
  "closedReason",
  "deadAtIs",
  "firstSeenAt",
  "recurrence",
];

const DEAD_AT_IS: Record<DeadLetter["timeOf"], string> = {
  death: "time of death",
  sending: "time of sending",
  sighting: "unknown",
};

export type ExportedMessage = DeadLetterItem & Partial<Pick<Judgement, "defect" | "intent" | "effect">>;

/** Yields the dead letters that an export lists. Each is judged again, and a filter on the verdict sees the new one. */
export async function* readExportedMessages(
  app: AppContext,
  filter: DeadLetterFilter,
  now: number,
): AsyncIterable<ExportedMessage[]> {
  const reader = app.store.deadLetters;
  for await (const letters of readPages(reader, { upTo: await reader.lastId(), ...filter })) {
    const judgements = await judgeDeadLetters(app, letters, now);
    const items = (await toDeadLetterItems(reader, letters)).map((item, at) => {
      const { verdict, defect, intent, effect } = judgements[at] as Judgement;
      return item.removedAt ? item : { ...item, verdict, defect, intent, effect };
    });
    yield items.filter(({ verdict }) => (filter.verdict ?? verdict) === verdict);
  }
}

export const toMessageRow = ({ operation: _, replay: __, recurred, ...item }: ExportedMessage): ExportRow => ({
  ...item,
  deadAt: toIsoTime(item.deadAt),
  deadAtIs: DEAD_AT_IS[item.timeOf],
  firstSeenAt: toIsoTime(item.firstSeenAt),
  closedAt: toIsoTime(item.closedAt),
  defect: item.defect?.evidence ?? null,
  intent: item.intent?.evidence ?? null,
  effect: item.effect?.evidence ?? null,
  recurrence: recurred && recurrenceLabel(recurred),
});
