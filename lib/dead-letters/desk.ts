import type { Config } from "../config/schema";
import type { Books } from "../queries/find";
import type { DeadLetter, DeadLetterWriter } from "../store/dead-letters";

/** All that work on dead letters needs. */
export interface Desk extends Books {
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

export const idsOf = (letters: { id: number }[]): number[] => letters.map(({ id }) => id);
