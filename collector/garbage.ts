// Frees the memory of buffers sooner and more cheaply than V8 would by itself.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MessageChannel } from "node:worker_threads";

const BYTES_PER_COLLECTION = 3 * 1024 * 1024;

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as (options: { type: "minor" }) => void;
let bytesSinceCollection = 0;

/**
 * Counts the bytes of buffers that are no longer needed, and collects the young heap every few megabytes.
 *
 * A buffer's bytes lie outside the young heap. So on a thread that allocates little else, V8 would free buffers by
 * collecting the whole heap, many times a second. Collecting the young heap first costs a twentieth of that.
 */
export function noteDiscardedBytes(bytes: number): void {
  bytesSinceCollection += bytes;
  if (bytesSinceCollection < BYTES_PER_COLLECTION) return;
  bytesSinceCollection = 0;
  collect({ type: "minor" });
}

const closedPort = new MessageChannel().port1;
closedPort.close();

/**
 * Frees the memory behind these views at once, by transferring it to a closed port. Every view of that memory becomes
 * empty. V8 would otherwise wait until 64 MB of old buffers had built up.
 */
export function releaseBuffers(views: Uint8Array[]): void {
  closedPort.postMessage(null, [...new Set(views.map(({ buffer }) => buffer as ArrayBuffer))]);
}
