import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream, WritableStream } from "node:stream/web";
import { parentPort } from "node:worker_threads";
import { readTraceFile } from "../../lib/spans/files/read";

export interface Job {
  chunks: ReadableStream;
  readings: WritableStream;
}

parentPort?.on("message", ({ chunks, readings }: Job) => {
  const output = Writable.fromWeb(readings, { objectMode: true, highWaterMark: 4 });
  // It fails only when the other side has given up on the file, and that side knows why.
  pipeline(readTraceFile(Readable.fromWeb(chunks)), output).catch(() => {});
});
