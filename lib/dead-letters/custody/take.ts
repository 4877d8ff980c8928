// Taking custody moves a queue's messages from the broker into the store, encrypted.
import type { DeadLetterWriter } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { markMissing } from "../ingest/missing";
import { readBatches } from "../ingest/poll";
import { Reconciler } from "../ingest/reconciler";
import { revise, toIds } from "../records";
import { createRecogniser } from "./recognise";

/** How a custody task reports its progress, in the same commit as the work. */
export interface CustodyProgress {
  /** Adds an entry to the audit trail. Its note is the person's, followed by `circumstance`. */
  record(writer: DeadLetterWriter, action: string, ids: number[], circumstance?: string): Promise<void>;
  /** Records that the task has made progress. `count` is how many messages the task has moved so far. */
  count(writer: DeadLetterWriter, count?: number): Promise<void>;
}

/**
 * Empties the queue, and leaves its dead letters in the place `taking`. Each original is synced to disk before the
 * broker is told to remove the message. After a crash between those two steps, the message is read again and matched to
 * its dead letter. `circumstance` is for the audit trail.
 */
export async function drainQueue(
  connection: BrokerConnection,
  progress: CustodyProgress,
  stop: AbortSignal,
  { circumstance, removed }: { circumstance?: string; removed?: (ids: number[]) => Promise<void> },
): Promise<Reconciler> {
  const { app, cipher } = connection;
  // Check the key first. A message that is read but cannot be stored goes back with one more delivery counted.
  cipher.check();
  const reconciler = new Reconciler(app, "taking");
  const recognise = createRecogniser(connection);
  for await (const [batch, reader] of readBatches(await connection.broker(), "drain", stop)) {
    await recognise(batch);
    const letters = await reconciler.reconcile(
      connection.maskMessages(batch, Date.now()),
      Date.now(),
      async (writer, stored) => {
        await writer.putCustody(stored.map(({ id }, at) => [id, cipher.encrypt(id, batch[at]?.original)]));
        await progress.record(writer, "take custody", toIds(stored), circumstance);
        await progress.count(writer);
      },
    );
    await reader.remove(batch);
    await removed?.(toIds(letters));
  }
  return reconciler;
}

export async function takeCustody(
  connection: BrokerConnection,
  before: number,
  progress: CustodyProgress,
  stop: AbortSignal,
): Promise<void> {
  const { deadLetters } = connection.app.store;
  const upTo = await deadLetters.lastId();
  const { shared } = await (await connection.broker()).inspect();
  let count = before;
  const removed = (ids: number[]): Promise<void> =>
    deadLetters.write(async (writer) => {
      await revise(writer, ids, () => ({ place: "custody" }));
      count += ids.length;
      await progress.count(writer, count);
    });
  const reconciler = await drainQueue(connection, progress, stop, { removed });
  if (!stop.aborted && !shared) await markMissing(connection, reconciler, upTo);
}
