// The first step of removing spans: choose the blocks that are due, and seal the minutes that they cover.
import { toMillis, toRange } from "../queries/core/selection";
import { arrivalTime, type BlockHead } from "../store/journal/journal";
import { contains, overlaps } from "../store/ranges";
import type { RetentionLimits, Sealing } from "../store/sealing/state";
import type { Store } from "../store/store";
import { findBlocksArrivedBy, YOUNGEST_MS } from "./due-blocks";
import { FAR_FUTURE_MS, findBlockMinutes, MINUTE_MICROS, sealMinutes, toMinuteRanges, withShortGaps } from "./minutes";

const MAX_WORK_UNITS = 1_000_000;
/** This is more than most spans take, so that making room does not remove too much. */
const BYTES_PER_WORK_UNIT = 250;

/** What retention knows about a store during one step. */
export interface RetentionContext {
  store: Store;
  state: Sealing;
  limits: RetentionLimits;
  /** How many bytes the store is past its size. */
  excess: number;
  /** For each partition, the position up to which every destination has been sent its spans. */
  forwarded: number[];
  /** Epoch milliseconds. */
  now: number;
}

/** Returns a time in epoch milliseconds. Blocks that arrived by that time may be removed. */
function findDueTime({ state, limits, excess, now }: RetentionContext): number {
  if (excess > 0) return now - YOUNGEST_MS;
  return state.since <= limits.spansBefore ? limits.spansBefore : 0;
}

/** A minute is sealed once its spans are due, or if it is so far ahead that only a wrong clock could have written it. */
function maySeal(minute: number, head: BlockHead, { limits, now }: RetentionContext): boolean {
  const latest = Math.max(limits.spansBefore, Math.min(arrivalTime(head) + YOUNGEST_MS, now - YOUNGEST_MS));
  const start = toMillis(minute * MINUTE_MICROS);
  return start + toMillis(MINUTE_MICROS) <= latest || start > Math.max(now, arrivalTime(head)) + FAR_FUTURE_MS;
}

/**
 * Removes from `minutes` each minute that has spans of an imported file that is not yet due. Such a minute stays for as
 * long as the file does.
 */
async function excludeImportedMinutes(minutes: Set<number>, { partitions }: Store, upTo: number[]): Promise<void> {
  for (const [index, { journal }] of partitions.entries()) {
    for (const range of toMinuteRanges(minutes)) {
      for (const head of await journal.importedHeads(upTo[index] as number, range)) {
        if (minutes.size === 0) return;
        if (!overlaps(toMinuteRanges(minutes), { from: head.times.from, to: head.times.to + 1 })) continue;
        for (const minute of await findBlockMinutes(journal, head).catch(() => [])) minutes.delete(minute);
      }
    }
  }
}

/**
 * Seals the minutes of the blocks in `heads`, which has one list for each journal partition. A later step sweeps the
 * blocks between the positions `from` and `upTo`.
 */
async function beginClosing(
  context: RetentionContext,
  heads: BlockHead[][],
  from: number[] | undefined,
  upTo: number[],
): Promise<Sealing> {
  const { store, state, now } = context;
  const dueMinutes = new Set<number>();
  for (const [index, { journal }] of store.partitions.entries())
    for (const head of heads[index] ?? [])
      for (const minute of await findBlockMinutes(journal, head).catch(() => []))
        if (!contains(state.sealed, minute * MINUTE_MICROS) && maySeal(minute, head, context)) dueMinutes.add(minute);
  const minutes = withShortGaps(state.sealed, dueMinutes);
  await excludeImportedMinutes(minutes, store, upTo);
  const { added, sealed } = sealMinutes(state.sealed, minutes, (await store.pins.list()).map(toRange), now);
  // Earlier blocks may have been kept only because they shared minutes with these imported blocks.
  const freesEarlier = added.length > 0 && heads.flat().some(({ receivedAt }) => receivedAt < 0);
  return { ...state, sealed, closing: { ranges: added, from: freesEarlier ? [] : from, upTo, at: now } };
}

const listSweptPositions = ({ store, state }: RetentionContext): number[] =>
  store.partitions.map((_, index) => state.swept[index] ?? 0);

/**
 * Begins to remove the next blocks that are due. Returns undefined if no block is due. A block waits until it has been
 * forwarded, unless the store is past its size.
 */
export async function closeNextBlocks(context: RetentionContext): Promise<Sealing | undefined> {
  const { store, excess, forwarded, now } = context;
  const workUnits = Math.ceil(
    Math.min(MAX_WORK_UNITS, excess > 0 ? excess / BYTES_PER_WORK_UNIT : Infinity) / store.partitions.length,
  );
  const swept = listSweptPositions(context);
  const heads = await Promise.all(
    store.partitions.map(async ({ journal }, index) => {
      const due = await findBlocksArrivedBy(journal, swept[index] as number, workUnits, findDueTime(context), now);
      return due.filter(({ position }) => excess > 0 || position <= (forwarded[index] as number));
    }),
  );
  const upTo = swept.map((position, index) => heads[index]?.at(-1)?.position ?? position);
  return heads.some(({ length }) => length > 0) ? beginClosing(context, heads, undefined, upTo) : undefined;
}

/** Returns, for each journal partition, the blocks that retention has passed but had to keep in part or in whole. */
export const listKeptBlocks = (context: RetentionContext): Promise<BlockHead[][]> =>
  Promise.all(
    context.store.partitions.map(({ journal }, index) => {
      const swept = listSweptPositions(context)[index] as number;
      return swept > 0
        ? journal.heads(0, swept).then((heads) => heads.filter(({ position }) => position <= swept))
        : [];
    }),
  );

/**
 * Checks the kept blocks again. Their operations may have been resolved, or their windows unpinned, since the last
 * check.
 */
export async function closeKeptBlocks(context: RetentionContext): Promise<Sealing> {
  const heads = (await listKeptBlocks(context)).map((left) =>
    left.filter((head) => arrivalTime(head) <= findDueTime(context)),
  );
  return beginClosing(context, heads, [], listSweptPositions(context));
}
