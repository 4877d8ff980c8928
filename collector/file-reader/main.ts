import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream, WritableStream } from "node:stream/web";
import { parentPort } from "node:worker_threads";
import type { MaskedMessage, MaskingOptions } from "../../lib/dead-letters/ingest/masked-message";
import { deadLetterRecords } from "../../lib/dead-letters/ingest/read-file";
import { type FileItem, readTraceFile } from "../../lib/spans/files/read";

export interface Job {
  chunks: ReadableStream;
  readings: WritableStream;
  options: MaskingOptions;
}

const DEAD_LETTERS_TOGETHER = 1000;
const READ_AHEAD_BYTES = 2 * 1024 * 1024;
const SLICE_BYTES = 128 * 1024;

/** Much is fetched at a time, as the other thread is seldom free; and little is parsed at a time, so that it dies young. */
async function* slicesOf(chunks: ReadableStream): AsyncIterable<Buffer> {
  for await (const chunk of Readable.fromWeb(chunks, { highWaterMark: READ_AHEAD_BYTES }))
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) yield chunk.subarray(at, at + SLICE_BYTES);
}

/** Dead letters cross to the other thread many at a time, and as JSON, which is quicker than cloning: all that is described, then each content. */
async function* gathered(readings: AsyncIterable<FileItem<MaskedMessage>>): AsyncIterable<FileItem<string>> {
  const maskedMessages: MaskedMessage[] = [];
  let place = 0;
  const together = (): FileItem<string> => {
    const some = maskedMessages.splice(0);
    return {
      place,
      others: [JSON.stringify(some.map(({ described }) => described)), ...some.map(({ content }) => content)],
    };
  };
  for await (const reading of readings) {
    place = reading.place;
    if (!("others" in reading)) yield reading;
    else if (maskedMessages.push(...reading.others) >= DEAD_LETTERS_TOGETHER) yield together();
  }
  if (maskedMessages.length > 0) yield together();
}

parentPort?.on("message", ({ chunks, readings, options }: Job) => {
  const output = Writable.fromWeb(readings, { objectMode: true, highWaterMark: 8 });
  // It fails only when the other side has given up on the file, and that side knows why.
  pipeline(gathered(readTraceFile(slicesOf(chunks), deadLetterRecords(options))), output).catch(() => {});
});
