import { type Identity, type OperationKey, operationKey } from "../ledger/operation-key";
import { BadQuestionError } from "../queries/question";
import {
  type AuditEntry,
  type Content,
  type Count,
  type DeadLetter,
  type DeadLetterReader,
  type Filter,
  isOpen,
  PLACES,
  type Position,
  VERDICTS,
} from "../store/dead-letters";
import type { CauseKind } from "./cause-kind";
import type { Desk } from "./desk";
import type { Joined } from "./join";
import type { Judgement } from "./judge";
import { review } from "./review";
import type { Assessment } from "./verdict";

const AUDIT_SHOWN = 200;
const OF_OPERATION_SHOWN = 50;

export interface DeadLetterItem
  extends Pick<
    DeadLetter,
    | "id"
    | "queue"
    | "origin"
    | "messageId"
    | "deadAt"
    | "timeOf"
    | "verdict"
    | "status"
    | "owner"
    | "closedAt"
    | "place"
    | "reason"
    | "attempts"
  > {
  operationId: string | null;
  operation: { id: string; scope: string | null; environment: string | null; identity: Identity } | null;
  cause: string;
  causeId: number;
  replay: Pick<NonNullable<DeadLetter["sent"]>, "replay" | "state" | "at" | "failed"> | null;
}

export interface DeadLetterList {
  deadLetters: DeadLetterItem[];
  next: string | null;
}

export async function itemsOf(reader: DeadLetterReader, letters: DeadLetter[]): Promise<DeadLetterItem[]> {
  const causes = await reader.causes([...new Set(letters.map(({ cause }) => cause))]);
  return letters.map((letter) => {
    const {
      id,
      queue,
      origin,
      messageId,
      deadAt,
      timeOf,
      verdict,
      status,
      owner,
      closedAt,
      place,
      reason,
      attempts,
      operation: key,
      sent,
    } = letter;
    return {
      id,
      queue,
      messageId,
      operationId: key?.id ?? letter.clues.operationId ?? null,
      cause: causes.get(letter.cause)?.text as string,
      causeId: letter.cause,
      deadAt,
      timeOf,
      verdict,
      status,
      owner,
      closedAt,
      origin,
      place,
      reason,
      attempts,
      operation: key && { id: key.id, scope: key.scope, environment: key.environment, identity: key.identity },
      replay: sent && { replay: sent.replay, state: sent.state, at: sent.at, failed: sent.failed },
    };
  });
}

/** The first of one operation's. */
export async function deadLettersOf(
  { deadLetters: reader }: Desk["store"],
  { identity, environment, scope, id }: Omit<OperationKey, "text">,
): Promise<DeadLetterItem[]> {
  const letters = await reader.find("operation", [operationKey(identity, environment, scope, id).text]);
  return itemsOf(reader, letters.filter(({ status }) => status !== "replaced").slice(0, OF_OPERATION_SHOWN));
}

function positionOf(cursor: string): Position {
  if (!/^\d+-\d+$/.test(cursor)) throw new BadQuestionError("cursor: use the `next` of the page before");
  return cursor.split("-").map(Number) as Position;
}

/** The counts know at once what a search would read every dead letter to find out. */
async function anyMayMeet(
  reader: DeadLetterReader,
  { queue, cause, verdict, status, place }: Filter,
): Promise<boolean> {
  const fits = (each: Count): boolean =>
    (queue ?? each.queue) === each.queue && (status ? status === each.status : isOpen(each.status));
  if (place && !(await reader.counts("place")).some((each) => fits(each) && PLACES[each.at] === place)) return false;
  return (await reader.counts("verdict")).some(
    (each) =>
      fits(each) && (cause ?? each.cause) === each.cause && (verdict ?? VERDICTS[each.at]) === VERDICTS[each.at],
  );
}

/** Oldest first. */
export async function deadLetters(
  { store }: Desk,
  filter: Filter,
  cursor: string | undefined,
  limit = 50,
): Promise<DeadLetterList> {
  const after = cursor === undefined ? undefined : positionOf(cursor);
  const found = (await anyMayMeet(store.deadLetters, filter))
    ? await store.deadLetters.list(filter, after, limit + 1)
    : [];
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    deadLetters: await itemsOf(store.deadLetters, found.slice(0, limit)),
    next: last ? `${last.deadAt}-${last.id}` : null,
  };
}

export interface DeadLetterDetail extends Omit<Assessment, "verdict"> {
  deadLetter: DeadLetterItem & { kind: CauseKind; joinedBy: Joined["by"] | null; replayable: boolean };
  content: Content;
  /** Newest first. */
  audit: (AuditEntry & { id: number; count: number })[];
}

/** Its verdict is worked out afresh, with the evidence. */
export async function deadLetter(desk: Desk, id: number, now: number): Promise<DeadLetterDetail | undefined> {
  const reader = desk.store.deadLetters;
  const [judged] = await review(desk, await reader.letters([id]), now);
  const [item] = await itemsOf(reader, await reader.letters([id]));
  if (!item) return undefined;
  const { defect, intent, effect, kind, joined } = judged as Judgement;
  const replayable = desk.config.deadLetters.sources.some(({ name, replay }) => replay && name === item.queue);
  return {
    deadLetter: { ...item, kind, joinedBy: joined?.by ?? null, replayable },
    defect,
    intent,
    effect,
    content: (await reader.content(id)) as Content,
    audit: await reader.audit({ letter: id }, AUDIT_SHOWN),
  };
}
