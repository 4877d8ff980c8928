// Converts between string ids and their texts.
import type { StringKind } from "../../ledger/measures/account";
import type { Store } from "../../store/store";

const STRING_IDS_TOGETHER = 20_000;

/** Reads the texts in batches, so that a caller that keeps little of each text never holds all of them in memory. */
export async function forEachText(
  store: Store,
  stringIds: number[],
  visit: (text: string, stringId: number) => void,
): Promise<void> {
  for (let first = 0; first < stringIds.length; first += STRING_IDS_TOGETHER) {
    const batch = stringIds.slice(first, first + STRING_IDS_TOGETHER);
    const texts = await store.strings.using(({ lookUpText: textOf }) => batch.map(textOf));
    for (const [at, stringId] of batch.entries()) visit(texts[at] as string, stringId);
  }
}

export async function loadTexts(store: Store, stringIds: number[]): Promise<Map<number, string>> {
  const texts = new Map<number, string>();
  await forEachText(store, stringIds, (text, stringId) => texts.set(stringId, text));
  return texts;
}

/** Returns the string ids whose text, as `shown` formats it, contains `part` in upper or lower case. */
export async function findStringIdsContaining(
  store: Store,
  stringIds: number[],
  part: string,
  shown = (text: string): string => text,
): Promise<Set<number>> {
  const [found, wanted] = [new Set<number>(), part.toLowerCase()];
  await forEachText(
    store,
    stringIds,
    (text, stringId) => shown(text).toLowerCase().includes(wanted) && found.add(stringId),
  );
  return found;
}

/** Returns the string ids of the texts, and leaves out any text that is not known. */
export const findStringIds = async (store: Store, kind: StringKind, texts: string[]): Promise<number[]> =>
  (await Promise.all(texts.map((text) => store.strings.find(kind, text)))).filter((stringId) => stringId !== undefined);
