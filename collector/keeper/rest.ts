import { setTimeout } from "node:timers/promises";

/** Waits, unless it is time to stop. */
export const rest = (ms: number, signal: AbortSignal): Promise<void> =>
  setTimeout(ms, undefined, { signal }).catch(() => {});
