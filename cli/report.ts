import { writeFile } from "node:fs/promises";
import { extname } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { UserError } from "../lib/errors";
import { type LedgerFlags, selectionFromFlags, withLedger } from "./with-ledger";

const FORMAT_BY_EXTENSION: Record<string, string> = {
  ".md": "markdown",
  ".html": "html",
  ".htm": "html",
  ".json": "json",
};

export async function reportCommand(
  files: string[],
  flags: LedgerFlags & { json?: boolean; format?: string; out?: string },
): Promise<void> {
  const format = flags.json
    ? "json"
    : (flags.format ?? FORMAT_BY_EXTENSION[extname(flags.out ?? "").toLowerCase()] ?? "text");
  const report = await withLedger(files, flags, async (ask) =>
    text(Readable.from((await ask("report", { ...selectionFromFlags(flags), format })).chunks)),
  );
  if (!flags.out) process.stdout.write(report);
  else
    await writeFile(flags.out, report).catch(({ message }) => {
      throw new UserError(`cannot write the report: ${message}`);
    });
}
