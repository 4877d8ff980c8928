import { readFile } from "node:fs/promises";
import { gunzipSync } from "node:zlib";
import { Rejections, UndecodableError } from "./errors";
import { parseJson, requestOfJson } from "./otlp-json";
import { messages } from "./protobuf";

/** One record of a file: an OTLP protobuf request, and what was left out of it. */
export interface FileRecord {
  line: number;
  request: Buffer;
  problem: string | undefined;
}

function recordOf(line: number, text: string): FileRecord {
  const rejections = new Rejections();
  try {
    const request = messages.request.encode(requestOfJson(parseJson(text), rejections));
    return { line, request, problem: rejections.message || undefined };
  } catch (error) {
    if (!(error instanceof UndecodableError)) throw error;
    return { line, request: Buffer.alloc(0), problem: error.message };
  }
}

/** Reads OTLP/JSON, as one document or a request to a line, gzipped or not. */
export async function* recordsIn(file: string): AsyncIterable<FileRecord> {
  const bytes = await readFile(file);
  const text = new TextDecoder().decode(bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes);
  const whole = recordOf(1, text);
  if (whole.request.length > 0 || !/}\s*\n\s*{/.test(text)) return yield whole;
  for (const [index, line] of text.split("\n").entries()) if (line.trim()) yield recordOf(index + 1, line);
}
