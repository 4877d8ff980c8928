import type { DeadLetterWriter } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../brokers/connection";
import { revise, toIds } from "../context";
import { markMissing } from "../ingest/missing";
import { readBatches } from "../ingest/poll";
import { Reconciler } from "../ingest/reconciler";

/** How a custody task reports its progress, in the same commit as the work. */
export interface ReportCustodyProgress {
  /** Adds an entry to the audit trail. */
  record(writer: DeadLetterWriter, ids: number[]): Promise<void>;
  /** Records that the task has made progress. `count` is how many messages the task has moved so far. */
  count(writer: DeadLetterWriter, count?: number): Promise<void>;
}

/**
 * Empties the queue, and leaves its dead letters in the place `taking`. Each original is synced to disk before the
 * broker is told to remove the message. After a crash between those two steps, the message is read again and matched to
 * its dead letter.
 */
export async function drain(
  link: BrokerConnection,
  progress: ReportCustodyProgress,
  stop: AbortSignal,
  removed?: (ids: number[]) => Promise<void>,
): Promise<Reconciler> {
  const { app, cipher } = link;
  // Check the key first. A message that is read but cannot be stored goes back with one more delivery counted.
  cipher.check();
  const pass = new Reconciler(app, "taking");
  for await (const [batch, reader] of readBatches(await link.broker(), "drain", stop)) {
    const letters = await pass.take(link.maskedMessagesOf(batch, Date.now()), Date.now(), async (writer, stored) => {
      await writer.putCustody(stored.map(({ id }, at) => [id, cipher.close(id, batch[at]?.original)]));
      await progress.count(writer);
    });
    await reader.remove(batch);
    await removed?.(toIds(letters));
  }
  return pass;
}

export async function takeCustody(
  link: BrokerConnection,
  before: number,
  progress: ReportCustodyProgress,
  stop: AbortSignal,
): Promise<void> {
  const { deadLetters } = link.app.store;
  const upTo = await deadLetters.lastId();
  const { shared } = await (await link.broker()).inspect();
  let count = before;
  const pass = await drain(link, progress, stop, (ids) =>
    deadLetters.write(async (writer) => {
      await progress.record(writer, await revise(writer, ids, () => ({ place: "custody" })));
      count += ids.length;
      await progress.count(writer, count);
    }),
  );
  if (!stop.aborted && !shared) await markMissing(link, pass, upTo);
}
