import { millis, toRange } from "../queries/core/selection";
import type { BlockHead } from "../store/journal/journal";
import { contains, overlaps } from "../store/ranges";
import type { RetentionLimits, Sealing } from "../store/sealing/state";
import type { Store } from "../store/store";
import { arrivalTime, blocksArrivedBy, YOUNGEST_MS } from "./due-blocks";
import { FAR_FUTURE_MS, findBlockMinutes, MINUTE_MICROS, rangesOfMinutes, sealedWith, withShortGaps } from "./minutes";

const MOST_WORK_UNITS = 1_000_000;
/** More than most spans take, so that making room does not overshoot. */
const BYTES_PER_WORK_UNITS = 250;

/** One look at a store by retention. */
export interface RetentionContext {
  store: Store;
  state: Sealing;
  limits: RetentionLimits;
  /** How many bytes the store is past its size. */
  excess: number;
  /** Epoch milliseconds. */
  now: number;
}

/** Blocks that arrived by this time may go. */
function dueBy({ state, limits, excess, now }: RetentionContext): number {
  if (excess > 0) return now - YOUNGEST_MS;
  return state.since <= limits.spansBefore ? limits.spansBefore : 0;
}

/** A minute is sealed once its spans are due, or if it is so far ahead that only a wrong clock could have written it. */
function maySeal(minute: number, head: BlockHead, { limits, now }: RetentionContext): boolean {
  const latest = Math.max(limits.spansBefore, Math.min(arrivalTime(head) + YOUNGEST_MS, now - YOUNGEST_MS));
  const start = millis(minute * MINUTE_MICROS);
  return start + millis(MINUTE_MICROS) <= latest || start > Math.max(now, arrivalTime(head)) + FAR_FUTURE_MS;
}

/** Takes out the minutes in which an imported file that is not yet due has spans. They stay as long as that file does. */
async function leaveImports(minutes: Set<number>, { partitions }: Store, upTo: number[]): Promise<void> {
  for (const [index, { journal }] of partitions.entries()) {
    for (const range of rangesOfMinutes(minutes)) {
      for (const head of await journal.importedHeads(upTo[index] as number, range)) {
        if (minutes.size === 0) return;
        if (!overlaps(rangesOfMinutes(minutes), { from: head.times.from, to: head.times.to + 1 })) continue;
        for (const minute of await findBlockMinutes(journal, head).catch(() => [])) minutes.delete(minute);
      }
    }
  }
}

/** Seals the minutes of these blocks, which are listed by lane. The blocks from `from` to `upTo` are then swept. */
async function closing(
  situation: RetentionContext,
  heads: BlockHead[][],
  from: number[] | undefined,
  upTo: number[],
): Promise<Sealing> {
  const { store, state, now } = situation;
  const own = new Set<number>();
  for (const [index, { journal }] of store.partitions.entries())
    for (const head of heads[index] ?? [])
      for (const minute of await findBlockMinutes(journal, head).catch(() => []))
        if (!contains(state.sealed, minute * MINUTE_MICROS) && maySeal(minute, head, situation)) own.add(minute);
  const minutes = withShortGaps(state.sealed, own);
  await leaveImports(minutes, store, upTo);
  const { added, sealed } = sealedWith(state.sealed, minutes, (await store.pins.list()).map(toRange), now);
  // Earlier blocks may have waited for these imported ones.
  const freesEarlier = added.length > 0 && heads.flat().some(({ receivedAt }) => receivedAt < 0);
  return { ...state, sealed, closing: { ranges: added, from: freesEarlier ? [] : from, upTo, at: now } };
}

const sweptIn = ({ store, state }: RetentionContext): number[] =>
  store.partitions.map((_, index) => state.swept[index] ?? 0);

/** Begins to remove the next blocks that are due. Undefined if none is. */
export async function closeNext(situation: RetentionContext): Promise<Sealing | undefined> {
  const { store, excess, now } = situation;
  const workUnits = Math.ceil(
    Math.min(MOST_WORK_UNITS, excess > 0 ? excess / BYTES_PER_WORK_UNITS : Infinity) / store.partitions.length,
  );
  const swept = sweptIn(situation);
  const heads = await Promise.all(
    store.partitions.map(({ journal }, index) =>
      blocksArrivedBy(journal, swept[index] as number, workUnits, dueBy(situation), now),
    ),
  );
  const upTo = swept.map((position, index) => heads[index]?.at(-1)?.position ?? position);
  return heads.some(({ length }) => length > 0) ? closing(situation, heads, undefined, upTo) : undefined;
}

/** By lane, the blocks that retention has passed and had to leave, in part or whole. */
export const blocksLeft = (situation: RetentionContext): Promise<BlockHead[][]> =>
  Promise.all(
    situation.store.partitions.map(({ journal }, index) => {
      const swept = sweptIn(situation)[index] as number;
      return swept > 0
        ? journal.heads(0, swept).then((heads) => heads.filter(({ position }) => position <= swept))
        : [];
    }),
  );

/** Goes over the blocks that were left once more: what they were kept for may since have been resolved or unpinned. */
export async function closeAgain(situation: RetentionContext): Promise<Sealing> {
  const heads = (await blocksLeft(situation)).map((own) => own.filter((head) => arrivalTime(head) <= dueBy(situation)));
  return closing(situation, heads, [], sweptIn(situation));
}
