import { sum } from "../collections";
import { readRetention } from "../config/remembered";
import type { Config } from "../config/schema";
import { toMillis } from "../queries/core/selection";
import type { Pin } from "../store/prisma/pins";
import { type HeldRemoval, readSealing, type Sealing, toHeldRemoval } from "../store/sealing/state";
import type { Store } from "../store/store";
import { toDeadLetterPeriods } from "./dead-letters";

/** PostgreSQL does not report the free space in its files or on its disk, so these estimates are used. */
const POSTGRES_ESTIMATES = { bytesPerSpan: 250, limit: 20e9 };

interface Size {
  usedBytes: number;
  limitBytes: number;
  /** True if the size is an estimate from the number of spans. The API uses this name. */
  reckoned: boolean;
}

export interface Storage extends Size {
  spansMs: number;
  totalsMs: number;
  /** How long closed dead letters are kept, without and with a stored original. Null means for ever. */
  deadLettersMs: number | null;
  originalsMs: number | null;
  /** The start and the end of the time whose spans have been removed. */
  sealed: { from: number; to: number } | null;
  full: string | null;
  held: HeldRemoval | null;
  pins: Pin[];
}

export async function measureSize(
  store: Store,
  { size }: Config["retention"],
  state: Sealing,
): Promise<Size & Pick<Sealing, "defaultSize">> {
  const disk = await store.disk?.measure();
  if (!disk) {
    const all = await Promise.all(store.partitions.map((partition) => partition.readLatest().progress()));
    const usedBytes = POSTGRES_ESTIMATES.bytesPerSpan * sum(all.map(({ spans, swept }) => spans - swept));
    // A larger store that has been moved here keeps all that it holds.
    const defaultSize = state.defaultSize ?? Math.max(POSTGRES_ESTIMATES.limit, usedBytes);
    return { usedBytes, limitBytes: size ?? defaultSize, reckoned: true, defaultSize };
  }
  // The default size is half of the most room that the disk has ever had. Another program that fills the disk must not
  // cost any history. So the default falls only when the store has moved to a smaller disk, and even then it does not
  // fall below the size of the data.
  const { used, room, capacity } = disk;
  const earlier = Math.min(state.defaultSize ?? used, Math.max(capacity / 2, used));
  const defaultSize = Math.round(Math.max(room / 2, earlier));
  return { usedBytes: used, limitBytes: size ?? defaultSize, reckoned: false, defaultSize };
}

export async function queryStorage(store: Store, now: number): Promise<Storage> {
  const [state, retention] = [await readSealing(store), await readRetention(store.records)];
  const { usedBytes, limitBytes, reckoned } = await measureSize(store, retention, state);
  const past = state.sealed.filter(({ from }) => toMillis(from) < now);
  return {
    usedBytes,
    limitBytes,
    reckoned,
    spansMs: retention.spans,
    totalsMs: retention.totals,
    ...toDeadLetterPeriods(retention),
    sealed: past[0] ? { from: toMillis(past[0].from), to: toMillis(past.at(-1)?.to as number) } : null,
    full: state.full,
    held: toHeldRemoval(state),
    pins: await store.pins.list(),
  };
}
