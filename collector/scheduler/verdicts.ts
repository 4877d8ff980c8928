import type { AppContext } from "../../lib/dead-letters/context";
import { listStatedOperations, recordStated } from "../../lib/dead-letters/ingest/stated";
import { readPages } from "../../lib/dead-letters/records";
import { reviewVerdicts } from "../../lib/dead-letters/verdicts/review";
import { isOpen } from "../../lib/store/dead-letters/store";
import { repeatUntilStopped, sleepUnlessStopped } from "../sleep";

const ROUND_MS = 1000;
/** After working, each of the two loops rests 19 times as long, so it takes at most a twentieth of a core. */
const REST_PER_WORK = 19;
const NEWEST = 500;

/**
 * Spans arrive late and deadlines pass, so verdicts are refreshed continuously. One loop judges the newest dead letters
 * often, and the other goes through all of them.
 */
export async function refreshVerdicts(app: AppContext, stop: AbortSignal): Promise<void> {
  const { deadLetters, faults } = app.store;
  const workThenRest = async (work: () => Promise<unknown>): Promise<void> => {
    const began = performance.now();
    await work();
    await sleepUnlessStopped(REST_PER_WORK * (performance.now() - began), stop);
  };

  async function reviewNewest(cursor?: string): Promise<string | undefined> {
    // List the operations before the review. A message whose spans have just arrived is then joined to its operation
    // before that operation is taken to have no dead letter.
    const { found, next } = await listStatedOperations(app, cursor);
    const last = await deadLetters.lastId();
    const letters = await deadLetters.letters(Array.from({ length: Math.min(last, NEWEST) }, (_, back) => last - back));
    if (found.length > 0 || cursor === undefined)
      await reviewVerdicts(
        app,
        letters.filter(({ status }) => isOpen(status)),
        Date.now(),
      );
    await recordStated(app, found, Date.now());
    return next;
  }

  async function reviewAll(): Promise<void> {
    for await (const letters of readPages(deadLetters, {})) {
      await workThenRest(() => reviewVerdicts(app, letters, Date.now()));
      if (stop.aborted) return;
    }
    for (let cursor = (await listStatedOperations(app)).next; cursor !== undefined && !stop.aborted; )
      await workThenRest(async () => {
        cursor = await reviewNewest(cursor);
      });
  }

  const reportFailure = (error: unknown): void =>
    faults.report("dead letters cannot be judged, and will be tried again", error);
  await Promise.all([
    repeatUntilStopped(ROUND_MS, stop, () => workThenRest(reviewNewest), reportFailure),
    repeatUntilStopped(ROUND_MS, stop, reviewAll, reportFailure),
  ]);
}
