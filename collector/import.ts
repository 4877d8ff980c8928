import { setImmediate } from "node:timers/promises";
import type { MaskedMessage } from "../lib/dead-letters/ingest/masked-message";
import type { Reconciler } from "../lib/dead-letters/ingest/reconciler";
import { nothingImported } from "../lib/queries/overview/imported";
import type { Imported } from "../lib/runtime";
import { UndecodableError } from "../lib/spans/errors";
import type { FileItem } from "../lib/spans/files/read";
import type { StoreResult } from "./receiver/receiver";

const MAX_PROBLEMS = 100;
/** Requests are sent in groups of up to this size, because requests that are sent together share one synced commit. */
const BYTES_PER_COMMIT = 4 * 1024 * 1024;

export type SendSpans = (request: Buffer) => Promise<StoreResult>;

/**
 * Stores the spans and dead letters of one file. `onProblem` is called for each part that is skipped, as soon as it is
 * found.
 */
export async function importFile(
  items: AsyncIterable<FileItem<MaskedMessage>>,
  send: SendSpans,
  reconciler: Reconciler,
  onProblem?: (problem: Imported["problems"][number]) => void,
): Promise<Imported> {
  const imported: Imported = nothingImported();
  const skip = (line: number, cause: string): void => {
    if (imported.skipped++ < MAX_PROBLEMS) imported.problems.push({ line, cause });
    onProblem?.({ line, cause });
  };
  const storeRequest = async ({ place, request }: Extract<FileItem, { request: Buffer }>): Promise<void> => {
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
  const waiting: Parameters<typeof storeRequest>[0][] = [];
  let bytes = 0;
  const flush = async (): Promise<void> => {
    bytes = 0;
    await Promise.all(waiting.splice(0).map(storeRequest));
  };
  for await (const item of items) {
    if ("problem" in item) {
      await flush();
      skip(item.place, item.problem);
    } else if ("others" in item) {
      imported.deadLetters += (await reconciler.reconcile(item.others, Date.now())).length;
      // Yield to the event loop, so that pages can be served during a long import.
      await setImmediate();
    } else {
      bytes += item.request.length;
      if (waiting.push(item) >= 256 || bytes >= BYTES_PER_COMMIT) await flush();
    }
  }
  await flush();
  imported.newDeadLetters = reconciler.added;
  imported.lacking = reconciler.lacking;
  if (imported.spans + imported.deadLetters + imported.skipped === 0) skip(0, "it holds no spans or dead letters");
  return imported;
}
