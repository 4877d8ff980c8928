import { sum } from "../collections";
import type { Desk } from "../dead-letters/desk";
import { millis } from "../queries/selection";
import { sealingOf } from "../store/sealing";
import { PINS, type Pin } from "./pins";

/** PostgreSQL tells neither how much of its files is free, nor how much of its disk. */
const RECKONED = { bytesPerSpan: 250, limit: 20e9 };

export interface Storage {
  usedBytes: number;
  limitBytes: number;
  /** The size is reckoned from the number of spans. */
  reckoned: boolean;
  spansMs: number;
  totalsMs: number;
  /** The first and last time whose spans are gone. */
  sealed: { from: number; to: number } | null;
  full: string | null;
  pins: Pin[];
}

export async function sizeOf({
  store,
  config,
}: Pick<Desk, "store" | "config">): Promise<Pick<Storage, "usedBytes" | "limitBytes" | "reckoned">> {
  const disk = await store.disk?.measure();
  if (disk)
    return { usedBytes: disk.used, limitBytes: config.retention.size ?? Math.round(disk.room / 2), reckoned: false };
  const all = await Promise.all(store.partitions.map((partition) => partition.glance().progress()));
  return {
    usedBytes: RECKONED.bytesPerSpan * sum(all.map(({ spans, swept }) => spans - swept)),
    limitBytes: config.retention.size ?? RECKONED.limit,
    reckoned: true,
  };
}

export async function storageOf(desk: Desk, now: number): Promise<Storage> {
  const { sealed, full } = await sealingOf(desk.store);
  const past = sealed.filter(({ from }) => millis(from) < now);
  return {
    ...(await sizeOf(desk)),
    spansMs: desk.config.retention.spans,
    totalsMs: desk.config.retention.totals,
    sealed: past[0] ? { from: millis(past[0].from), to: millis(past.at(-1)?.to as number) } : null,
    full,
    pins: await PINS.list(desk.store.records),
  };
}
