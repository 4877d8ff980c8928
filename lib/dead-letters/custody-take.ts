import type { DeadLetterWriter } from "../store/dead-letters";
import { idsOf, revise } from "./desk";
import type { Link } from "./link";
import { batchesOf } from "./look";
import { markMissing } from "./missing";
import { Pass } from "./pass";

/** How a task reports what it has done, in the commit that does it. */
export interface Progress {
  /** Adds to the audit trail. */
  record(writer: DeadLetterWriter, ids: number[]): Promise<void>;
  /** Says that it is getting somewhere and, with `count`, how many messages it has moved. */
  count(writer: DeadLetterWriter, count?: number): Promise<void>;
}

/**
 * Empties the queue, and leaves its dead letters as `taking`. Each original is synced before the broker is told.
 * After a crash between the two, it is matched when it comes again.
 */
export async function drain(
  link: Link,
  progress: Progress,
  stop: AbortSignal,
  removed?: (ids: number[]) => Promise<void>,
): Promise<Pass> {
  const { desk, seal } = link;
  // A message that is read and cannot be stored goes back with one more delivery counted.
  seal.check();
  const pass = new Pass(desk, "taking");
  for await (const [batch, reader] of batchesOf(await link.broker(), "drain", stop)) {
    const letters = await pass.take(link.sightingsOf(batch, Date.now()), Date.now(), async (writer, stored) => {
      await writer.putCustody(stored.map(({ id }, at) => [id, seal.close(id, batch[at]?.original)]));
      await progress.count(writer);
    });
    await reader.remove(batch);
    await removed?.(idsOf(letters));
  }
  return pass;
}

export async function take(link: Link, before: number, progress: Progress, stop: AbortSignal): Promise<void> {
  const { deadLetters } = link.desk.store;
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
