import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { answer, failure } from "../answer";

export const POST = answer(async ({ request: { body }, importFile }) =>
  body ? importFile(Readable.fromWeb(body as ReadableStream)) : failure(400, "send a trace file as the body"),
);
