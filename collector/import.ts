import { setImmediate } from "node:timers/promises";
import type { MaskedMessage } from "../lib/dead-letters/ingest/masked-message";
import type { Reconciler } from "../lib/dead-letters/ingest/reconciler";
import { nothingImported } from "../lib/queries/overview/imported";
import type { Imported } from "../lib/runtime";
import { UndecodableError } from "../lib/spans/errors";
import type { FileItem } from "../lib/spans/files/read";
import type { StoreResult } from "./receiver/receiver";

const PROBLEMS_KEPT = 100;
/** Requests that are sent together share a synced commit. */
const BYTES_TOGETHER = 4 * 1024 * 1024;

export type SendSpans = (request: Buffer) => Promise<StoreResult>;

/** Takes what is read of one file into a store. `onProblem` hears of everything that is left out, as it is found. */
export async function importFile(
  readings: AsyncIterable<FileItem<MaskedMessage>>,
  send: SendSpans,
  pass: Reconciler,
  onProblem?: (problem: Imported["problems"][number]) => void,
): Promise<Imported> {
  const imported: Imported = nothingImported();
  const skip = (line: number, cause: string): void => {
    if (imported.skipped++ < PROBLEMS_KEPT) imported.problems.push({ line, cause });
    onProblem?.({ line, cause });
  };
  const store = async ({ place, request }: Extract<FileItem, { request: Buffer }>): Promise<void> => {
    try {
      const { spans, from, to, errorMessage } = await send(request);
      if (errorMessage) skip(place, errorMessage);
      if (spans === 0) return;
      const { window } = imported;
      imported.spans += spans;
      imported.window = {
        from: Math.min(window?.from ?? Infinity, Math.floor(from / 1e6) * 1000),
        to: Math.max(window?.to ?? 0, Math.floor(to / 1e6 + 1) * 1000),
      };
    } catch (error) {
      if (!(error instanceof UndecodableError)) throw error;
      skip(place, error.message);
    }
  };
  const waiting: Parameters<typeof store>[0][] = [];
  let bytes = 0;
  const flush = async (): Promise<void> => {
    bytes = 0;
    await Promise.all(waiting.splice(0).map(store));
  };
  for await (const reading of readings) {
    if ("problem" in reading) {
      await flush();
      skip(reading.place, reading.problem);
    } else if ("others" in reading) {
      imported.deadLetters += (await pass.take(reading.others, Date.now())).length;
      // Pages get a turn.
      await setImmediate();
    } else {
      bytes += reading.request.length;
      if (waiting.push(reading) >= 256 || bytes >= BYTES_TOGETHER) await flush();
    }
  }
  await flush();
  imported.newDeadLetters = pass.added;
  if (imported.spans + imported.deadLetters + imported.skipped === 0) skip(0, "it holds no spans or dead letters");
  return imported;
}
