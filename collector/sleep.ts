import { setTimeout } from "node:timers/promises";

/** Sleeps for `ms`, or until the signal is aborted. */
export const sleepUnlessStopped = (ms: number, signal: AbortSignal): Promise<void> =>
  setTimeout(ms, undefined, { signal }).catch(() => {});

/**
 * Calls `work` repeatedly, with a pause between calls, until `stop` is aborted. An error goes to `onError` and does not
 * end the loop.
 */
export async function repeatUntilStopped(
  pauseMs: number,
  stop: AbortSignal,
  work: () => Promise<unknown>,
  onError: (error: unknown) => void,
): Promise<void> {
  for (; !stop.aborted; await sleepUnlessStopped(pauseMs, stop)) await work().catch(onError);
}
