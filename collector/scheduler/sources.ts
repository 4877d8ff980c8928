import type { BrokerConnection } from "../../lib/dead-letters/brokers/connection";
import { isUnderWay, reviseSource } from "../../lib/dead-letters/custody/state";
import { runCustodyTask } from "../../lib/dead-letters/custody/task";
import { pollQueue } from "../../lib/dead-letters/ingest/poll";
import { runReplay } from "../../lib/dead-letters/replay/run";
import { repeatUntilStopped } from "../sleep";

const ORDERS_MS = 200;
/** A long queue is polled less often, so that polling takes about a tenth of the time. */
const REST_MS_PER_MESSAGE = 3;
const REPLAYS_CLEANED = 1000;

/**
 * Does one thing at a time with a source: the custody task or replay that a person asked for, or else a poll when one
 * is due.
 */
export async function runSource(link: BrokerConnection, stop: AbortSignal): Promise<void> {
  const { name, pollSeconds } = link.source;
  const { deadLetters, faults } = link.app.store;
  let lookAt = 0;
  // A process that was killed may have left something declared on the broker.
  let untidy = true;

  async function cleanUp(): Promise<void> {
    const started = (await deadLetters.replays({ queue: name }, REPLAYS_CLEANED)).filter(({ startedAt }) => startedAt);
    const { task } = (await deadLetters.sources()).find((state) => state.name === name) ?? {};
    if (task || started.length > 0) await (await link.broker()).cleanUp?.(started.flatMap(({ targets }) => targets));
    untidy = false;
  }

  async function poll(): Promise<number> {
    if (untidy) await cleanUp();
    return pollQueue(link, stop);
  }

  async function turn(): Promise<void> {
    const { task } = (await deadLetters.sources()).find((state) => state.name === name) ?? {};
    const [replay] = await deadLetters.replays({ queue: name, state: "running" }, 1);
    if (task && isUnderWay(task)) await runCustodyTask(link, task, stop);
    else if (replay) await runReplay(link, replay, stop);
    if (replay || isUnderWay(task)) [lookAt, untidy] = [0, true];
    if (Date.now() < lookAt || stop.aborted) return;
    const read = await poll().catch(async (error) => {
      await link.close();
      await deadLetters.write((writer) => reviseSource(writer, name, () => ({ failure: link.describe(error) })));
      return 0;
    });
    lookAt = Date.now() + Math.max(pollSeconds * 1000, REST_MS_PER_MESSAGE * read);
  }

  await repeatUntilStopped(ORDERS_MS, stop, turn, (error) =>
    faults.report(`the dead letters of ${name} cannot be kept`, link.describe(error)),
  );
  await link.close();
}
