import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Presets, SingleBar } from "cli-progress";
import { plural } from "../lib/format";
import { nothingImported } from "../lib/queries/overview/imported";
import type { Imported } from "../lib/runtime";
import { toPrintable } from "../lib/text/terminal";
import type { Destination } from "./destination-interface";

const MAX_PROBLEMS_SHOWN = 100;

async function* trackProgress(chunks: AsyncIterable<Buffer>, bar: SingleBar): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    bar.increment(chunk.length);
    yield chunk;
  }
}

/** Imports one file, or standard input if the name is `-`. The progress bar shows only on a terminal. */
async function importFile(file: string, destination: Destination, queue?: string): Promise<Imported> {
  const name = file === "-" ? "standard input" : file;
  const reportSkipped = (place: string, cause: string): void =>
    console.error(`${process.stderr.isTTY ? "\r\x1b[K" : ""}${toPrintable(`${place}: skipped: ${cause}`)}`);
  const stats = file === "-" ? undefined : await stat(file).catch((error: NodeJS.ErrnoException) => error);
  if (stats instanceof Error || stats?.isDirectory()) {
    reportSkipped(
      name,
      stats instanceof Error
        ? stats.code === "ENOENT"
          ? "there is no such file"
          : stats.message
        : "it is a directory: name the files in it",
    );
    return { ...nothingImported(), skipped: 1 };
  }

  const format = stats?.size ? "{bar} {percentage}%  {eta_formatted} left  {name}" : "{value} bytes read from {name}";
  const bar = new SingleBar({ format, clearOnComplete: true, barsize: 30 }, Presets.shades_classic);
  bar.start(stats?.size ?? 0, 0, { name: toPrintable(name) });
  let problemCount = 0;
  const source = file === "-" ? process.stdin : createReadStream(file, { highWaterMark: 1 << 20 });
  const imported = await destination
    .importFile(trackProgress(source, bar), {
      queue,
      onProblem: ({ line, cause }) =>
        ++problemCount <= MAX_PROBLEMS_SHOWN && reportSkipped(line ? `${name}:${line}` : name, cause),
    })
    .finally(() => bar.stop());
  if (imported.skipped > MAX_PROBLEMS_SHOWN)
    reportSkipped(name, plural(imported.skipped - MAX_PROBLEMS_SHOWN, "more record"));
  return imported;
}

/** Imports every file. Whatever is skipped is reported on standard error, and makes the command exit with status 1. */
export async function importFiles(files: string[], destination: Destination, queue?: string): Promise<Imported[]> {
  const imports: Imported[] = [];
  for (const file of files) imports.push(await importFile(file, destination, queue));
  if (imports.some(({ skipped }) => skipped > 0)) process.exitCode = 1;
  return imports;
}
