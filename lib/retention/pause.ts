import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { UserError } from "../errors";
import { RecordKind, type RecordStore } from "../store/records";
import { readSealing } from "../store/sealing/state";

/** If the process that paused retention is killed, retention continues after this long. */
const LONGEST_MS = 3 * 3_600_000;
/** This gives the scheduler time to finish a step that it had begun. */
const SETTLING_MS = 1000;

/** While a pause lasts, retention seals nothing and gives no order. */
export const PAUSES = new RecordKind<{ id: string; until: number }>("retentionPause", ({ until }) => until);

export const isPaused = async (records: RecordStore, now: number): Promise<boolean> =>
  (await PAUSES.list(records, { from: now })).length > 0;

/** Pauses retention during `work`. A copy of a running store is complete only if retention stood still throughout. */
export async function withRetentionPaused(records: RecordStore, work: () => Promise<void>): Promise<void> {
  const id = randomUUID();
  const readStage = (): Promise<string> =>
    readSealing({ records }).then(({ order, closing }) => JSON.stringify([order?.id, closing?.at]));
  await records.commit([PAUSES.put({ id, until: Date.now() + LONGEST_MS })]);
  try {
    await setTimeout(SETTLING_MS);
    const before = await readStage();
    await work();
    if ((await readStage()) !== before)
      throw new UserError("retention moved on while the copy was being made. Run this again.");
  } finally {
    await records.commit([PAUSES.drop(id)]);
  }
}
