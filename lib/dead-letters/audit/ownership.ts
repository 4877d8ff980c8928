// What people do to dead letters and causes: claiming, assigning, closing, and marking as fixed.
import { setImmediate } from "node:timers/promises";
import { BadRequestError } from "../../queries/core/parameters";
import { type DeadLetter, type DeadLetterFilter, type DeadLetterReader, isOpen } from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { OTHER_CAUSES } from "../ingest/cause";
import { readPages, revise, toIds } from "../records";
import { reviewVerdicts } from "../verdicts/review";

/** Some dead letters by id, or all the dead letters that match a filter. */
export type DeadLetterChoice = { ids: number[] } | { filter: DeadLetterFilter };

export interface ActorAndNote {
  actor: string;
  note: string;
}

export const ACTIONS = ["claim", "assign", "release", "note", "resolve", "discard", "reopen"] as const;

export interface DeadLetterAction extends ActorAndNote {
  action: (typeof ACTIONS)[number];
  owner?: string;
}

export async function* readChosen(reader: DeadLetterReader, choice: DeadLetterChoice): AsyncIterable<DeadLetter[]> {
  if ("filter" in choice) return yield* readPages(reader, { upTo: await reader.lastId(), ...choice.filter });
  const ids = [...new Set(choice.ids)];
  const last = await reader.lastId();
  const missing = ids.find((id) => id > last);
  if (missing) throw new BadRequestError(`there is no dead letter ${missing}`);
  for (; ids.length > 0; await setImmediate()) yield await reader.letters(ids.splice(0, 1000));
}

/** Returns the fields that the action changes, or false if the action does not apply to this dead letter. */
function buildPatch(
  { action, actor, owner = actor }: DeadLetterAction,
  letter: DeadLetter,
  now: number,
): Partial<DeadLetter> | false {
  const open = isOpen(letter.status);
  switch (action) {
    case "claim":
      return letter.status === "unclaimed" && { status: "claimed", owner: actor };
    case "assign":
      return open && letter.owner !== owner && { status: "claimed", owner };
    case "release":
      return letter.status === "claimed" && { status: "unclaimed", owner: null };
    case "note":
      return {};
    case "resolve":
      return open && { status: "resolved", closedAt: now };
    case "discard":
      return open && { status: "discarded", closedAt: now };
    case "reopen":
      return (
        !open &&
        letter.status !== "replaced" &&
        !letter.removedAt && { status: letter.owner ? "claimed" : "unclaimed", closedAt: null }
      );
  }
}

/**
 * Leaves out the open dead letters that are no longer judged to be done. A stored verdict may come from an earlier
 * version, and closing a message whose work is not done would lose that work.
 */
async function filterStillDone(app: AppContext, letters: DeadLetter[], now: number): Promise<DeadLetter[]> {
  const open = letters.filter(({ status }) => isOpen(status));
  const judgements = await reviewVerdicts(app, open, now);
  const undone = new Set(open.filter((_, at) => judgements[at]?.verdict !== "already_done"));
  return letters.filter((letter) => !undone.has(letter));
}

/**
 * Applies an action. Each thousand dead letters commit together with their audit row. A claim skips what someone else
 * has claimed.
 */
export async function applyAction(
  app: AppContext,
  choice: DeadLetterChoice,
  action: DeadLetterAction,
  now: number,
): Promise<{ changed: number; unchanged: number }> {
  const entry = { at: now, actor: action.actor, action: action.action, about: action.owner ?? "", note: action.note };
  const result = { changed: 0, unchanged: 0 };
  const { deadLetters } = app.store;
  for await (const letters of readChosen(deadLetters, choice)) {
    const targets =
      "filter" in choice && choice.filter.verdict === "already_done"
        ? await filterStillDone(app, letters, now)
        : letters;
    const changed = await deadLetters.write(async (writer) => {
      const ids = await revise(writer, toIds(targets), (letter) => buildPatch(action, letter, now));
      if (ids.length > 0) await writer.record(entry, ids);
      return ids.length;
    });
    result.changed += changed;
    result.unchanged += letters.length - changed;
  }
  return result;
}

/**
 * Marks a cause as fixed or not. The mark covers only the messages that died before it, so a cause that comes back is
 * not taken to be fixed. The audit trail names the open dead letters that gain or lose the mark.
 */
export async function markCause(
  app: AppContext,
  id: number,
  fixed: boolean,
  { actor, note }: ActorAndNote,
  now: number,
): Promise<{ changed: number }> {
  const { deadLetters } = app.store;
  await deadLetters.write(async (writer) => {
    const cause = (await writer.causes([id])).get(id);
    if (!cause) throw new BadRequestError(`there is no cause ${id}`);
    if (cause.text === OTHER_CAUSES) throw new BadRequestError("these are many causes, which cannot be marked as one");
    const coveredUntil = fixed ? now : cause.fixed?.at;
    await writer.putFix({ ...cause, fixed: fixed ? { at: now, actor, note } : null });
    await writer.record(
      { at: now, actor, action: fixed ? "mark fixed" : "mark not fixed", about: cause.text, note },
      coveredUntil === undefined ? [] : await writer.openIdsOfCause(id, coveredUntil),
    );
  });
  let changed = 0;
  for await (const letters of readPages(deadLetters, { cause: id })) {
    const judgements = await reviewVerdicts(app, letters, Date.now());
    changed += letters.filter(({ verdict }, at) => verdict !== judgements[at]?.verdict).length;
  }
  return { changed };
}
