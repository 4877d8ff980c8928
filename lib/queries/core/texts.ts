import type { StringKind } from "../../ledger/measures/account";
import type { Store } from "../../store/store";

const STRING_IDS_TOGETHER = 20_000;

/** Reads the texts a batch at a time, so that a caller which keeps little of each never holds them all. */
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

/** Those of the terms whose text, as `shown` writes it, contains `part` in any case. */
export async function stringIdsContaining(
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

/** Leaves out any text that is not known. */
export const stringIdsNamed = async (store: Store, kind: StringKind, texts: string[]): Promise<number[]> =>
  (await Promise.all(texts.map((text) => store.strings.find(kind, text)))).filter((stringId) => stringId !== undefined);
