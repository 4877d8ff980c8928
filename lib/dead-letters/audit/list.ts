import { type Identity, type OperationKey, operationKey } from "../../ledger/assembly/operation-key";
import { BadRequestError } from "../../queries/core/parameters";
import {
  type Content,
  type Count,
  type DeadLetter,
  type DeadLetterFilter,
  type DeadLetterReader,
  isOpen,
  isUndated,
  PLACES,
  type Position,
  type Status,
  type TrailEntry,
  VERDICTS,
} from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { type CauseKind, classifyCause } from "../verdicts/cause-kind";
import type { Joined } from "../verdicts/joined";
import { reviewVerdicts } from "../verdicts/review";
import type { Assessment } from "../verdicts/verdict";
import { type Recurrence, readRecurrences } from "./recurrence";

const AUDIT_SHOWN = 200;
const SHOWN_PER_OPERATION = 50;

export interface DeadLetterItem
  extends Pick<
    DeadLetter,
    | "id"
    | "queue"
    | "origin"
    | "messageId"
    | "timeOf"
    | "verdict"
    | "status"
    | "owner"
    | "closedAt"
    | "place"
    | "reason"
    | "attempts"
  > {
  /** Null if the time of death is unknown. Only then is there a `firstSeenAt`. */
  deadAt: number | null;
  firstSeenAt: number | null;
  /** Who closed the dead letter, and the reason that they gave. */
  closedBy: string | null;
  closedReason: string | null;
  removedAt: number | null;
  operationId: string | null;
  operation: { id: string; scope: string | null; environment: string | null; identity: Identity } | null;
  cause: string;
  causeId: number;
  /** Set if the cause has come back since it was marked fixed. */
  recurred: Recurrence | null;
  replay: Pick<NonNullable<DeadLetter["sent"]>, "replay" | "state" | "at" | "failed"> | null;
}

export interface DeadLetterList {
  deadLetters: DeadLetterItem[];
  next: string | null;
}

/** The action in the audit trail that gives a dead letter each closed status. */
const CLOSING_ACTIONS: Partial<Record<Status, string>> = {
  resolved: "resolve",
  discarded: "discard",
  replaced: "replaced",
};

export async function toDeadLetterItems(reader: DeadLetterReader, letters: DeadLetter[]): Promise<DeadLetterItem[]> {
  const causes = await reader.causes([...new Set(letters.map(({ cause }) => cause))]);
  const recurrences = await readRecurrences(reader, causes);
  const trails = await reader.auditOfLetters(letters.flatMap(({ id, status }) => (isOpen(status) ? [] : id)));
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
    const closing = trails.get(id)?.find(({ action }) => action === CLOSING_ACTIONS[status]);
    return {
      id,
      queue,
      messageId,
      operationId: key?.id ?? letter.clues.operationId ?? null,
      cause: causes.get(letter.cause)?.text as string,
      causeId: letter.cause,
      recurred: recurrences.get(letter.cause) ?? null,
      deadAt: isUndated(letter) ? null : deadAt,
      firstSeenAt: isUndated(letter) ? deadAt : null,
      timeOf,
      verdict,
      status,
      owner,
      closedAt,
      closedBy: closing?.actor ?? null,
      closedReason: closing?.note ?? null,
      removedAt: letter.removedAt ?? null,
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
  { queue, cause, verdict, status, place, messageId }: DeadLetterFilter,
): Promise<boolean> {
  // A message id has an index of its own, and may match a removed dead letter, which is in no count.
  if (messageId !== undefined) return true;
  const fits = (each: Count): boolean =>
    (queue ?? each.queue) === each.queue && (status ? status === "any" || status === each.status : isOpen(each.status));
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
  audit: TrailEntry[];
}

const NO_CONTENT: Content = { payload: null, bytes: 0, cut: false, headers: {}, history: [] };
const NO_EVIDENCE = { answer: "unknown", evidence: "Retention has removed the evidence." } as const;

/** Returns one dead letter with the evidence for its verdict, which is worked out again for this request. */
export async function queryDeadLetter(app: AppContext, id: number, now: number): Promise<DeadLetterDetail | undefined> {
  const reader = app.store.deadLetters;
  const kept = (await reader.letters([id])).filter(({ removedAt }) => !removedAt);
  const [judged] = await reviewVerdicts(app, kept, now);
  const [item] = await toDeadLetterItems(reader, await reader.letters([id]));
  if (!item) return undefined;
  const replayable = app.config.deadLetters.sources.some(({ name, replay }) => replay && name === item.queue);
  return {
    deadLetter: {
      ...item,
      kind: judged?.kind ?? classifyCause(item.cause),
      joinedBy: judged?.joined?.by ?? null,
      replayable,
    },
    defect: judged?.defect ?? NO_EVIDENCE,
    intent: judged?.intent ?? NO_EVIDENCE,
    effect: judged?.effect ?? NO_EVIDENCE,
    content: (await reader.content(id)) ?? NO_CONTENT,
    audit: await reader.audit({ letter: id }, AUDIT_SHOWN),
  };
}
