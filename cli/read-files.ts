import { messageOf, UserError } from "../lib/errors";
import { recordsIn } from "../lib/spans/files";
import type { Destination } from "./destination";

/** Sends every file, names on standard error what was skipped, and says whether anything was. */
export async function sendFiles(files: string[], destination: Destination): Promise<boolean> {
  let skipped = false;
  const skip = (where: string, cause: string): void => {
    console.error(`${where}: skipped: ${cause}`);
    skipped = true;
  };
  for (const file of files) {
    try {
      for await (const { line, request, problem } of recordsIn(file)) {
        const { errorMessage } = await destination.send(request);
        for (const cause of [problem, errorMessage]) if (cause) skip(`${file}:${line}`, cause);
      }
    } catch (error) {
      if (error instanceof UserError) throw error;
      skip(file, messageOf(error));
    }
  }
  await destination.settle();
  return skipped;
}
