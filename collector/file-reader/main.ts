import { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream, WritableStream } from "node:stream/web";
import { parentPort } from "node:worker_threads";
import type { MaskedMessage, MaskingOptions } from "../../lib/dead-letters/ingest/masked-message";
import { createDeadLetterRecordReader } from "../../lib/dead-letters/ingest/read-file";
import { type FileItem, readTraceFile } from "../../lib/spans/files/read";

export interface FileReadJob {
  chunks: ReadableStream;
  items: WritableStream;
  options: MaskingOptions;
}

const DEAD_LETTERS_PER_BATCH = 1000;
const READ_AHEAD_BYTES = 2 * 1024 * 1024;
const SLICE_BYTES = 128 * 1024;

/**
 * Fetches large chunks, because the thread that sends them is seldom free. Yields small slices, so that the objects
 * parsed from a slice are collected while they are still in the young heap.
 */
async function* readSlices(chunks: ReadableStream): AsyncIterable<Buffer> {
  for await (const chunk of Readable.fromWeb(chunks, { highWaterMark: READ_AHEAD_BYTES }))
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) yield chunk.subarray(at, at + SLICE_BYTES);
}

/**
 * Sends dead letters to the other thread in batches and as strings, which is quicker than cloning objects. The first
 * string is the JSON of every message's `described` part. One string for each message's content follows.
 */
async function* batchDeadLetters(items: AsyncIterable<FileItem<MaskedMessage>>): AsyncIterable<FileItem<string>> {
  const pending: MaskedMessage[] = [];
  let place = 0;
  const takeBatch = (): FileItem<string> => {
    const batch = pending.splice(0);
    return {
      place,
      others: [JSON.stringify(batch.map(({ described }) => described)), ...batch.map(({ content }) => content)],
    };
  };
  for await (const item of items) {
    place = item.place;
    if (!("others" in item)) yield item;
    else if (pending.push(...item.others) >= DEAD_LETTERS_PER_BATCH) yield takeBatch();
  }
  if (pending.length > 0) yield takeBatch();
}

parentPort?.on("message", ({ chunks, items, options }: FileReadJob) => {
  const output = Writable.fromWeb(items, { objectMode: true, highWaterMark: 8 });
  // The pipeline fails only when the other thread has stopped reading the file, and that thread knows the cause.
  pipeline(batchDeadLetters(readTraceFile(readSlices(chunks), createDeadLetterRecordReader(options))), output).catch(
    () => {},
  );
});
