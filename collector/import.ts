import type { Imported } from "../lib/runtime";
import { UndecodableError } from "../lib/spans/errors";
import { readTraceFile } from "../lib/spans/files/read";
import type { Stored } from "./receiver/receiver";

const PROBLEMS_KEPT = 100;

export type Send = (request: Buffer) => Promise<Stored>;

/** Reads one trace file into a store. `onProblem` hears of everything that is left out, as it is found. */
export async function importFile(
  source: AsyncIterable<Buffer>,
  send: Send,
  onProblem?: (problem: Imported["problems"][number]) => void,
): Promise<Imported> {
  const imported: Imported = { spans: 0, window: null, skipped: 0, problems: [] };
  const skip = (line: number, cause: string): void => {
    if (imported.skipped++ < PROBLEMS_KEPT) imported.problems.push({ line, cause });
    onProblem?.({ line, cause });
  };
  for await (const reading of readTraceFile(source)) {
    if ("problem" in reading) {
      skip(reading.place, reading.problem);
      continue;
    }
    try {
      const { spans, from, to, errorMessage } = await send(reading.request);
      if (errorMessage) skip(reading.place, errorMessage);
      if (spans === 0) continue;
      const { window } = imported;
      imported.spans += spans;
      imported.window = {
        from: Math.min(window?.from ?? Infinity, Math.floor(from / 1e6) * 1000),
        to: Math.max(window?.to ?? 0, Math.floor(to / 1e6 + 1) * 1000),
      };
    } catch (error) {
      if (!(error instanceof UndecodableError)) throw error;
      skip(reading.place, error.message);
    }
  }
  if (imported.spans + imported.skipped === 0) skip(0, "it holds no spans");
  return imported;
}
