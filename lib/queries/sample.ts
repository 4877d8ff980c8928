import type { Operation } from "../ledger/operation";
import { type Books, reopen } from "./find";
import { type ListOptions, listed } from "./operations";
import type { Selection } from "./selection";

/** An operation with more attempts than this is left out, as reading it would take longer than all the rest. */
const LARGEST = 2000;

/** The first few operations of each of some equal slices of a window, whole, earliest first. */
export async function sampleOf(
  books: Books,
  selection: Selection & { from: number; to: number },
  { slices, each, ...options }: ListOptions & { slices: number; each: number },
  now: number,
): Promise<Operation[]> {
  const length = (selection.to - selection.from) / slices;
  const dossiers = [];
  for (let slice = 0; slice < slices; slice++) {
    const from = selection.from + slice * length;
    const { found } = await listed(
      books.store,
      { ...selection, from, to: from + length },
      { ...options, sort: "oldest", limit: each },
    );
    dossiers.push(...found.filter(({ account }) => account.postings.length <= LARGEST).map(({ dossier }) => dossier));
  }
  return (await reopen(books, dossiers, now)).flatMap((operation) => operation ?? []);
}
