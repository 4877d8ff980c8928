import type { Config } from "../config/schema";
import type { LedgerContext } from "../queries/operations/find";
import type { DeadLetter, DeadLetterWriter } from "../store/dead-letters/store";

/** The store, the counting rules and the configuration, which requests and background work are given as `app`. */
export interface AppContext extends LedgerContext {
  config: Config;
}

/** The actor that the audit trail names for what Goodput does by itself. */
export const GOODPUT = "Goodput";

/**
 * Applies `patch` to the current state of each dead letter, and returns the ids of the dead letters that were patched.
 */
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
