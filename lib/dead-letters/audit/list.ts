import { type Identity, type OperationKey, operationKey } from "../../ledger/assembly/operation-key";
import { BadRequestError } from "../../queries/core/parameters";
import {
  type AuditEntry,
  type Content,
  type Count,
  type DeadLetter,
  type DeadLetterFilter,
  type DeadLetterReader,
  isOpen,
  PLACES,
  type Position,
  VERDICTS,
} from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import type { CauseKind } from "../verdicts/cause-kind";
import type { Joined } from "../verdicts/joined";
import type { Judgement } from "../verdicts/judge";
import { reviewVerdicts } from "../verdicts/review";
import type { Assessment } from "../verdicts/verdict";

const AUDIT_SHOWN = 200;
const SHOWN_PER_OPERATION = 50;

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

export async function toDeadLetterItems(reader: DeadLetterReader, letters: DeadLetter[]): Promise<DeadLetterItem[]> {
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

/** Returns the first dead letters of one operation. */
export async function queryOperationDeadLetters(
  { deadLetters: reader }: AppContext["store"],
  { identity, environment, scope, id }: Omit<OperationKey, "text">,
): Promise<DeadLetterItem[]> {
  const letters = await reader.find("operation", [operationKey(identity, environment, scope, id).text]);
  return toDeadLetterItems(reader, letters.filter(({ status }) => status !== "replaced").slice(0, SHOWN_PER_OPERATION));
}

function parseCursor(cursor: string): Position {
  if (!/^\d+-\d+$/.test(cursor)) throw new BadRequestError("cursor: use the `next` of the page before");
  return cursor.split("-").map(Number) as Position;
}

/**
 * Whether any dead letter can match the filter. The counts answer at once, where a search would read every dead letter.
 */
async function mayMatchAny(
  reader: DeadLetterReader,
  { queue, cause, verdict, status, place }: DeadLetterFilter,
): Promise<boolean> {
  const fits = (each: Count): boolean =>
    (queue ?? each.queue) === each.queue && (status ? status === each.status : isOpen(each.status));
  if (place && !(await reader.counts("place")).some((each) => fits(each) && PLACES[each.at] === place)) return false;
  return (await reader.counts("verdict")).some(
    (each) =>
      fits(each) && (cause ?? each.cause) === each.cause && (verdict ?? VERDICTS[each.at]) === VERDICTS[each.at],
  );
}

/** Returns a page of dead letters, oldest first. */
export async function queryDeadLetters(
  { store }: AppContext,
  filter: DeadLetterFilter,
  cursor: string | undefined,
  limit = 50,
): Promise<DeadLetterList> {
  const after = cursor === undefined ? undefined : parseCursor(cursor);
  const found = (await mayMatchAny(store.deadLetters, filter))
    ? await store.deadLetters.list(filter, after, limit + 1)
    : [];
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    deadLetters: await toDeadLetterItems(store.deadLetters, found.slice(0, limit)),
    next: last ? `${last.deadAt}-${last.id}` : null,
  };
}

export interface DeadLetterDetail extends Omit<Assessment, "verdict"> {
  deadLetter: DeadLetterItem & { kind: CauseKind; joinedBy: Joined["by"] | null; replayable: boolean };
  content: Content;
  /** The audit trail, newest first. */
  audit: (AuditEntry & { id: number; count: number })[];
}

/** Returns one dead letter with the evidence for its verdict, which is worked out again for this request. */
export async function queryDeadLetter(app: AppContext, id: number, now: number): Promise<DeadLetterDetail | undefined> {
  const reader = app.store.deadLetters;
  const [judged] = await reviewVerdicts(app, await reader.letters([id]), now);
  const [item] = await toDeadLetterItems(reader, await reader.letters([id]));
  if (!item) return undefined;
  const { defect, intent, effect, kind, joined } = judged as Judgement;
  const replayable = app.config.deadLetters.sources.some(({ name, replay }) => replay && name === item.queue);
  return {
    deadLetter: { ...item, kind, joinedBy: joined?.by ?? null, replayable },
    defect,
    intent,
    effect,
    content: (await reader.content(id)) as Content,
    audit: await reader.audit({ letter: id }, AUDIT_SHOWN),
  };
}
