import { setTimeout } from "node:timers/promises";

/** Waits, unless it is time to stop. */
export const sleepUnlessStopped = (ms: number, signal: AbortSignal): Promise<void> =>
  setTimeout(ms, undefined, { signal }).catch(() => {});

/** Does `work` again and again until it is time to stop, with a rest between. */
export async function repeatUntilStopped(
  restMs: number,
  stop: AbortSignal,
  work: () => Promise<unknown>,
  failed: (error: unknown) => void,
): Promise<void> {
  for (; !stop.aborted; await sleepUnlessStopped(restMs, stop)) await work().catch(failed);
}
