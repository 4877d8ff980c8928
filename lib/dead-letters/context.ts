import type { Config } from "../config/schema";
import type { LedgerContext } from "../queries/operations/find";
import type { DeadLetter, DeadLetterWriter } from "../store/dead-letters/store";

/** All that work on dead letters needs. */
export interface AppContext extends LedgerContext {
  config: Config;
}

/** The actor of what Goodput does by itself. */
export const GOODPUT = "Goodput";

/** Applies `patch` to each dead letter as it is now. Gives the ids of those that it changed. */
export async function revise(
  writer: DeadLetterWriter,
  ids: number[],
  patch: (letter: DeadLetter) => Partial<DeadLetter> | undefined | false,
): Promise<number[]> {
  const changes = (await writer.letters(ids)).flatMap((before) => {
    const changed = patch(before);
    return changed ? { before, after: { ...before, ...changed } } : [];
  });
  if (changes.length > 0) await writer.put(changes);
  return changes.map(({ after }) => after.id);
}

export const toIds = (letters: { id: number }[]): number[] => letters.map(({ id }) => id);
