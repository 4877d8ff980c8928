import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MessageChannel } from "node:worker_threads";

const BYTES_PER_COLLECTION = 3 * 1024 * 1024;

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as (options: { type: "minor" }) => void;
let since = 0;

/**
 * Buffers do not fill the young heap, so a thread that makes little else is left to free them by collecting
 * its whole heap, many times a second. Collecting the young one first costs a twentieth of that.
 */
export function discarded(bytes: number): void {
  since += bytes;
  if (since < BYTES_PER_COLLECTION) return;
  since = 0;
  collect({ type: "minor" });
}

const nowhere = new MessageChannel().port1;
nowhere.close();

/** Frees the memory behind these at once, and empties every view of it. V8 would let 64 MB of old buffers pile up first. */
export function release(views: Uint8Array[]): void {
  nowhere.postMessage(null, [...new Set(views.map(({ buffer }) => buffer as ArrayBuffer))]);
}
