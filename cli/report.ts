import { writeFile } from "node:fs/promises";
import { extname } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { UserError } from "../lib/errors";
import { type BooksFlags, selectionIn, withBooksOf } from "./books-of";

const BY_EXTENSION: Record<string, string> = { ".md": "markdown", ".html": "html", ".htm": "html", ".json": "json" };

export async function reportCommand(
  files: string[],
  flags: BooksFlags & { json?: boolean; format?: string; out?: string },
): Promise<void> {
  const format = flags.json ? "json" : (flags.format ?? BY_EXTENSION[extname(flags.out ?? "").toLowerCase()] ?? "text");
  const report = await withBooksOf(files, flags, async (ask) =>
    text(Readable.from((await ask("report", { ...selectionIn(flags), format })).chunks)),
  );
  if (!flags.out) process.stdout.write(report);
  else
    await writeFile(flags.out, report).catch(({ message }) => {
      throw new UserError(`cannot write the report: ${message}`);
    });
}
