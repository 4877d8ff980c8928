// Reading and changing stored dead letters, for every part of this folder.
import { setImmediate } from "node:timers/promises";
import type { DeadLetter, DeadLetterFilter, DeadLetterReader, DeadLetterWriter } from "../store/dead-letters/store";

const PAGE = 1000;

/** Yields every dead letter that matches, a page at a time. Other work can run between pages. */
export async function* readPages(reader: DeadLetterReader, filter: DeadLetterFilter): AsyncIterable<DeadLetter[]> {
  for (let page = await reader.list(filter, undefined, PAGE); page.length > 0; ) {
    const { deadAt, id } = page.at(-1) as DeadLetter;
    yield page;
    await setImmediate();
    page = page.length < PAGE ? [] : await reader.list(filter, [deadAt, id], PAGE);
  }
}

export { GOODPUT } from "../store/dead-letters/store";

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
