import type { TermKind } from "../ledger/account";
import type { Store } from "../store/store";

const TERMS_TOGETHER = 20_000;

/** Reads the texts a batch at a time, so that a caller which keeps little of each never holds them all. */
export async function forEachText(
  store: Store,
  terms: number[],
  visit: (text: string, term: number) => void,
): Promise<void> {
  for (let first = 0; first < terms.length; first += TERMS_TOGETHER) {
    const batch = terms.slice(first, first + TERMS_TOGETHER);
    const texts = await store.terms.using(({ textOf }) => batch.map(textOf));
    for (const [at, term] of batch.entries()) visit(texts[at] as string, term);
  }
}

export async function textsOf(store: Store, terms: number[]): Promise<Map<number, string>> {
  const texts = new Map<number, string>();
  await forEachText(store, terms, (text, term) => texts.set(term, text));
  return texts;
}

/** Those of the terms whose text, as `shown` writes it, contains `part` in any case. */
export async function termsContaining(
  store: Store,
  terms: number[],
  part: string,
  shown = (text: string): string => text,
): Promise<Set<number>> {
  const [found, wanted] = [new Set<number>(), part.toLowerCase()];
  await forEachText(store, terms, (text, term) => shown(text).toLowerCase().includes(wanted) && found.add(term));
  return found;
}

/** Leaves out any text that is not known. */
export const termsNamed = async (store: Store, kind: TermKind, texts: string[]): Promise<number[]> =>
  (await Promise.all(texts.map((text) => store.terms.find(kind, text)))).filter((term) => term !== undefined);
