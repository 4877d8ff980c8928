// Removes closed dead letters. Their audit trail stays, and so does enough of each to recognise its message.
import type { Config } from "../config/schema";
import { toIds } from "../dead-letters/records";
import { type DeadLetter, type DeadLetterReader, GOODPUT } from "../store/dead-letters/store";
import type { RetentionLimits } from "../store/sealing/state";
import type { Store } from "../store/store";
import type { RetentionContext } from "./closing";
import { findOldestArrival, YOUNGEST_MS } from "./due-blocks";
import { isPaused } from "./pause";

const BATCH = 1000;
/** However short of room the store is, a dead letter can be reopened for this long. */
const YOUNGEST_CLOSED_MS = 86_400_000;
/** Each removal is an entry in the audit trail. So the search runs every hour, or ten times in a shorter period. */
const SEARCH = { everyMs: 3_600_000, timesInPeriod: 10, pastSizeMs: 10_000 };

export const toDeadLetterPeriods = ({
  deadLetters,
  originals,
}: Config["retention"]): Record<"deadLettersMs" | "originalsMs", number | null> => ({
  deadLettersMs: deadLetters,
  originalsMs: deadLetters === null || originals === null ? null : Math.max(deadLetters, originals),
});

export function toDeadLetterLimits(
  retention: Config["retention"],
  now: number,
): Pick<RetentionLimits, "deadLettersBefore" | "originalsBefore"> {
  const { deadLettersMs, originalsMs } = toDeadLetterPeriods(retention);
  const before = (ms: number | null): number => (ms === null ? 0 : Math.max(0, Math.floor(now - ms)));
  return { deadLettersBefore: before(deadLettersMs), originalsBefore: before(originalsMs) };
}

/**
 * Returns the closed dead letters that may go early to make room. None has a stored original. The size of PostgreSQL is
 * estimated from its spans alone, so removing dead letters would make no room there.
 */
export const findSpareDeadLetters = async (
  { disk, deadLetters }: Pick<Store, "disk"> & { deadLetters: DeadLetterReader },
  limits: RetentionLimits,
  now: number,
  limit: number,
): Promise<DeadLetter[]> =>
  disk && limits.deadLettersBefore > 0
    ? deadLetters.closedBefore({ closed: now - YOUNGEST_CLOSED_MS, withOriginal: 0 }, limit)
    : [];

/** The dead letters are found again inside the commit, because someone may have just reopened one. */
async function removeBatch(
  { store, now }: RetentionContext,
  find: (reader: DeadLetterReader, limit: number) => Promise<DeadLetter[]>,
  note: string,
): Promise<boolean> {
  if ((await find(store.deadLetters, 1)).length === 0) return false;
  return store.deadLetters.write(async (writer) => {
    const letters = await find(writer, BATCH);
    const withOriginal = await writer.inCustody(toIds(letters));
    const entries = {
      remove: toIds(letters).filter((id) => !withOriginal.has(id)),
      "remove with original": [...withOriginal],
    };
    await writer.remove(letters, now);
    for (const [action, ids] of Object.entries(entries))
      if (ids.length > 0) await writer.record({ at: now, actor: GOODPUT, action, about: "", note }, ids);
    return letters.length === BATCH;
  });
}

export class DeadLetterRemover {
  /** The limits at the last search that left nothing due. */
  #searched = { deadLettersBefore: 0, originalsBefore: 0 };
  #searchedForRoomAt = 0;

  /** Removes one batch of dead letters, and returns whether more may be due. */
  async step(context: RetentionContext): Promise<boolean> {
    return (await this.#removeOld(context)) || this.#makeRoom(context);
  }

  async #removeOld(context: RetentionContext): Promise<boolean> {
    const { store, limits, now } = context;
    const { deadLettersBefore: closed, originalsBefore: withOriginal } = limits;
    const moved = Math.max(
      Math.abs(closed - this.#searched.deadLettersBefore),
      Math.abs(withOriginal - this.#searched.originalsBefore),
    );
    const isDue = moved >= Math.min(SEARCH.everyMs, (now - closed) / SEARCH.timesInPeriod);
    if (!isDue || (await isPaused(store.records, now))) return false;
    const more = await removeBatch(
      context,
      (reader, limit) => reader.closedBefore({ closed, withOriginal }, limit),
      `Retention removes what was closed before ${new Date(closed).toISOString()}.`,
    );
    if (!more) this.#searched = limits;
    return more;
  }

  /** Dead letters go early only once every span that may be removed has gone. */
  async #makeRoom(context: RetentionContext): Promise<boolean> {
    const { store, state, limits, excess, now } = context;
    if (excess <= 0 || state.hold || Math.abs(now - this.#searchedForRoomAt) < SEARCH.pastSizeMs) return false;
    // Spans keep coming due while senders are busy, so retention has caught up if none is more than twice that old.
    const hasOldSpans = (await findOldestArrival(context, now - 2 * YOUNGEST_MS)) !== undefined;
    if (hasOldSpans || (await isPaused(store.records, now))) return false;
    const more = await removeBatch(
      context,
      (deadLetters, limit) => findSpareDeadLetters({ disk: store.disk, deadLetters }, limits, now, limit),
      "The store was past its size.",
    );
    if (!more) this.#searchedForRoomAt = now;
    return more;
  }
}
