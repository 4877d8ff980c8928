import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { UserError } from "../errors";
import { RecordKind, type RecordStore } from "../store/records";
import { readSealing } from "../store/sealing/state";

/** If whoever paused it is killed, retention goes on after this. */
const LONGEST_MS = 3 * 3_600_000;
/** For a step that the keeper had begun. */
const SETTLING_MS = 1000;

/** While one of these lasts, no more is sealed or ordered. */
export const PAUSES = new RecordKind<{ id: string; until: number }>("retentionPause", ({ until }) => until);

/** A copy of a running store is whole only if retention stood still for all of it. */
export async function withRetentionPaused(records: RecordStore, work: () => Promise<void>): Promise<void> {
  const id = randomUUID();
  const stage = (): Promise<string> =>
    readSealing({ records }).then(({ order, closing }) => JSON.stringify([order?.id, closing?.at]));
  await records.commit([PAUSES.put({ id, until: Date.now() + LONGEST_MS })]);
  try {
    await setTimeout(SETTLING_MS);
    const before = await stage();
    await work();
    if ((await stage()) !== before)
      throw new UserError("retention moved on while the copy was being made. Run this again.");
  } finally {
    await records.commit([PAUSES.drop(id)]);
  }
}
