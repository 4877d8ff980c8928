import type { BrokerConnection } from "../../lib/dead-letters/connection";
import { isUnderWay, reviseSource } from "../../lib/dead-letters/custody/state";
import { runCustodyTask } from "../../lib/dead-letters/custody/task";
import { pollQueue } from "../../lib/dead-letters/ingest/poll";
import { runReplay } from "../../lib/dead-letters/replay/run";
import { repeatUntilStopped } from "../sleep";

const CYCLE_MS = 200;
/** A long queue is polled less often, so that polling takes about a tenth of the time. */
const REST_MS_PER_MESSAGE = 3;
const REPLAYS_CLEANED = 1000;

/**
 * Does one thing at a time with a source: the custody task or replay that a person asked for, or else a poll when one
 * is due.
 */
export async function runSource(connection: BrokerConnection, stop: AbortSignal): Promise<void> {
  const { name, pollSeconds } = connection.source;
  const { deadLetters, faults } = connection.app.store;
  let pollAt = 0;
  // A process that was killed may have left something declared on the broker.
  let needsCleanUp = true;

  async function cleanUp(): Promise<void> {
    const started = (await deadLetters.replays({ queue: name }, REPLAYS_CLEANED)).filter(({ startedAt }) => startedAt);
    const { task } = (await deadLetters.sources()).find((state) => state.name === name) ?? {};
    if (task || started.length > 0)
      await (await connection.broker()).cleanUp?.(started.flatMap(({ targets }) => targets));
    needsCleanUp = false;
  }

  async function poll(): Promise<number> {
    if (needsCleanUp) await cleanUp();
    return pollQueue(connection, stop);
  }

  async function runCycle(): Promise<void> {
    const { task } = (await deadLetters.sources()).find((state) => state.name === name) ?? {};
    const [replay] = await deadLetters.replays({ queue: name, state: "running" }, 1);
    if (task && isUnderWay(task)) await runCustodyTask(connection, task, stop);
    else if (replay) await runReplay(connection, replay, stop);
    if (replay || isUnderWay(task)) [pollAt, needsCleanUp] = [0, true];
    if (Date.now() < pollAt || stop.aborted) return;
    const read = await poll().catch(async (error) => {
      await connection.close();
      await deadLetters.write((writer) => reviseSource(writer, name, () => ({ failure: connection.describe(error) })));
      return 0;
    });
    pollAt = Date.now() + Math.max(pollSeconds * 1000, REST_MS_PER_MESSAGE * read);
  }

  await repeatUntilStopped(CYCLE_MS, stop, runCycle, (error) =>
    faults.report(`the dead letters of ${name} cannot be kept`, connection.describe(error)),
  );
  await connection.close();
}
