import type { CustodyTask, DeadLetterWriter } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { returnToQueue } from "./return";
import { type NotedTask, reviseSource } from "./state";
import { type CustodyProgress, takeCustody } from "./take";

/** A task that keeps crashing, or cannot store what it reads, would use up a queue's delivery limit. */
const MOST_STARTS_WITHOUT_PROGRESS = 3;

/** Carries out a task that `askCustody` recorded. A task that is stopped continues when Goodput starts again. */
export async function runCustodyTask(connection: BrokerConnection, task: NotedTask, stop: AbortSignal): Promise<void> {
  const { kind, actor, note, replay, starts = 0 } = task;
  const { name } = connection.source;
  const update = async (writer: DeadLetterWriter, patch: Partial<CustodyTask>): Promise<void> => {
    await reviseSource(writer, name, (known) => ({ task: known.task && { ...known.task, ...patch } }));
  };
  const progress: CustodyProgress = {
    async record(writer, action, ids, circumstance) {
      const about = replay ? `${name}, replay ${replay}` : name;
      const why = [note, circumstance].filter(Boolean).join(" — ");
      if (ids.length > 0) await writer.record({ at: Date.now(), actor, action, about, note: why }, ids);
    },
    count: (writer, count) => update(writer, { starts: 0, ...(count !== undefined && { count }) }),
  };
  const work = async (): Promise<void> => {
    if (starts >= MOST_STARTS_WITHOUT_PROGRESS)
      throw new Error(`it was cut short ${starts} times before it stored anything`);
    await (kind === "take"
      ? takeCustody(connection, task.count, progress, stop)
      : returnToQueue(connection, replay, progress, stop));
  };
  await connection.app.store.deadLetters.write((writer) => update(writer, { state: "running", starts: starts + 1 }));
  const failure = await work().then(
    () => null,
    (error) => connection.close().then(() => connection.describe(error)),
  );
  if (stop.aborted) return;
  const inspection = await connection
    .broker()
    .then((broker) => broker.inspect())
    .catch(() => undefined);
  await connection.app.store.deadLetters.write(async (writer) => {
    await update(writer, { state: failure === null ? "done" : "failed", failure });
    // A dry run may be asked for before the next poll, and it must know whether the returned messages can be read.
    if (inspection)
      await reviseSource(writer, name, ({ unread }) => ({
        depth: inspection.depth,
        unread: inspection.harm ?? unread,
      }));
  });
}
