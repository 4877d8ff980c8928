import type { Operation } from "../../ledger/rules/operation";
import type { Store } from "../../store/store";
import type { Selection } from "../core/selection";
import { type LedgerContext, recountOperations } from "./find";
import { type ListedOperation, type ListOptions, listOperations } from "./list";

/**
 * An operation with more attempts than this is left out, because reading it would take longer than reading all the
 * others.
 */
const LARGEST = 2000;

type Slicing = ListOptions & { slices: number; each: number };

/**
 * Returns a number of slices, and the time when the last ends. The slices keep their places while the window grows, so
 * that figures from a sample do not jump at every update.
 */
export function chooseStableSlices(
  { from, to }: { from: number; to: number },
  most: number,
): { slices: number; to: number } {
  const length = 2 ** Math.ceil(Math.log2(Math.max(1000, (to - from) / most)));
  const slices = Math.max(1, Math.floor((to - from) / length));
  return { slices, to: from + slices * length };
}

/** Divides a window into equal slices, and lists the first few operations of each slice, earliest first. */
export async function listFirstOfSlices(
  store: Store,
  selection: Selection & { from: number; to: number },
  { slices, each, ...options }: Slicing,
): Promise<ListedOperation[]> {
  const length = (selection.to - selection.from) / slices;
  const listed = [];
  for (let slice = 0; slice < slices; slice++) {
    const from = selection.from + slice * length;
    const { found } = await listOperations(
      store,
      { ...selection, from, to: from + length },
      { ...options, sort: "oldest", limit: each },
    );
    listed.push(...found.filter(({ account }) => account.attemptRecords.length <= LARGEST));
  }
  return listed;
}

/** Returns the whole operations that `listFirstOfSlices` lists. */
export async function sampleOperations(
  ledger: LedgerContext,
  selection: Selection & { from: number; to: number },
  slicing: Slicing,
  now: number,
): Promise<Operation[]> {
  const records = (await listFirstOfSlices(ledger.store, selection, slicing)).map(({ record }) => record);
  return (await recountOperations(ledger, records, now)).flatMap((operation) => operation ?? []);
}
