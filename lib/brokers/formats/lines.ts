import type { RawMessage } from "../message";

/** A record's first line, and a function that returns its message or throws if the record cannot be read. */
export type TextRecord = [line: number, read: () => RawMessage];

export const LONGEST_RECORD = 64 * 1024 * 1024;

/**
 * Yields the lines of each chunk, with their line ends. Each character stands for one byte, so that a reader can still
 * tell whether a record is UTF-8.
 */
export async function* readByteLines(chunks: AsyncIterable<Buffer>): AsyncIterable<string[]> {
  let rest: string | undefined;
  for await (const chunk of chunks) {
    const text = chunk.toString("latin1");
    const joined = rest === undefined ? text.replace(/^\xef\xbb\xbf/, "") : rest + text;
    const lines = /[\r\n]/.test(text) ? joined.split(/(?<=\n|\r(?!\n))/) : [joined];
    rest = lines.pop() as string;
    if (rest.length > LONGEST_RECORD) throw new Error("a line is over 64 MiB");
    yield lines;
  }
  if (rest) yield rest.split(/(?<=\n|\r(?!\n))/);
}
