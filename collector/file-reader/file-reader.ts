import { Readable } from "node:stream";
import { ReadableStream, TransformStream } from "node:stream/web";
import type { TransferListItem, Worker } from "node:worker_threads";
import type { MaskedMessage, MaskingOptions } from "../../lib/dead-letters/ingest/masked-message";
import type { FileItem } from "../../lib/spans/files/read";
import { createWorker } from "../thread";
import type { FileReadJob } from "./main";

const CHUNK_BYTES = 1024 * 1024;

/** Reverses `batchDeadLetters` in main.ts. */
const decodeDeadLetters = ([json, ...contents]: string[]): MaskedMessage[] =>
  (JSON.parse(json as string) as MaskedMessage["described"][]).map((described, at) => ({
    described,
    content: contents[at] as string,
  }));

/** Parses files on a thread of its own, so that pages stay responsive during an import. */
export class FileReader {
  #thread: Worker | undefined;

  async *read(source: AsyncIterable<Buffer>, options: MaskingOptions): AsyncIterable<FileItem<MaskedMessage>> {
    this.#thread ??= createWorker("file-reader");
    const { readable, writable } = new TransformStream<FileItem<string>, FileItem<string>>({}, undefined, {
      highWaterMark: 4,
    });
    // A chunk can be handed over only when this thread is free, so each chunk holds all the bytes that have arrived
    // meanwhile.
    const chunks = ReadableStream.from(Readable.from(source, { objectMode: false, highWaterMark: CHUNK_BYTES }));
    this.#thread.postMessage({ chunks, items: writable, options } satisfies FileReadJob, [
      chunks,
      writable,
    ] as unknown as TransferListItem[]);
    for await (const item of readable) {
      if ("request" in item) yield { ...item, request: Buffer.from(item.request) };
      else yield "others" in item ? { ...item, others: decodeDeadLetters(item.others) } : item;
    }
  }

  async close(): Promise<void> {
    await this.#thread?.terminate();
  }
}
