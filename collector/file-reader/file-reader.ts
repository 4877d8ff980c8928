import { Readable } from "node:stream";
import { ReadableStream, TransformStream } from "node:stream/web";
import type { TransferListItem, Worker } from "node:worker_threads";
import type { MaskedMessage, MaskingOptions } from "../../lib/dead-letters/ingest/masked-message";
import type { FileItem } from "../../lib/spans/files/read";
import { newThread } from "../thread";
import type { Job } from "./main";

const PIECE_BYTES = 1024 * 1024;

const maskedMessagesOf = ([json, ...contents]: string[]): MaskedMessage[] =>
  (JSON.parse(json as string) as MaskedMessage["described"][]).map((described, at) => ({
    described,
    content: contents[at] as string,
  }));

/** Parses files on a thread of its own, so that pages stay quick during an import. */
export class FileReader {
  #thread: Worker | undefined;

  async *read(source: AsyncIterable<Buffer>, options: MaskingOptions): AsyncIterable<FileItem<MaskedMessage>> {
    this.#thread ??= newThread("file-reader");
    const { readable, writable } = new TransformStream<FileItem<string>, FileItem<string>>({}, undefined, {
      highWaterMark: 4,
    });
    // Each piece is handed over only when this thread is free, so it is all that has come meanwhile.
    const chunks = ReadableStream.from(Readable.from(source, { objectMode: false, highWaterMark: PIECE_BYTES }));
    this.#thread.postMessage({ chunks, readings: writable, options } satisfies Job, [
      chunks,
      writable,
    ] as unknown as TransferListItem[]);
    for await (const reading of readable) {
      if ("request" in reading) yield { ...reading, request: Buffer.from(reading.request) };
      else yield "others" in reading ? { ...reading, others: maskedMessagesOf(reading.others) } : reading;
    }
  }

  async close(): Promise<void> {
    await this.#thread?.terminate();
  }
}
