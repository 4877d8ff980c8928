import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Presets, SingleBar } from "cli-progress";
import { plural } from "../lib/format";
import { nothingImported } from "../lib/queries/overview/imported";
import type { Imported } from "../lib/runtime";
import { printable } from "../lib/text/terminal";
import type { Destination } from "./destination";

const MOST_NAMED = 100;

async function* counted(chunks: AsyncIterable<Buffer>, bar: SingleBar): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    bar.increment(chunk.length);
    yield chunk;
  }
}

/** `-` is standard input. The bar shows only on a terminal. */
async function sendFile(file: string, destination: Destination, queue?: string): Promise<Imported> {
  const name = file === "-" ? "standard input" : file;
  const report = (place: string, cause: string): void =>
    console.error(`${process.stderr.isTTY ? "\r\x1b[K" : ""}${printable(`${place}: skipped: ${cause}`)}`);
  const found = file === "-" ? undefined : await stat(file).catch((error: NodeJS.ErrnoException) => error);
  if (found instanceof Error || found?.isDirectory()) {
    report(
      name,
      found instanceof Error
        ? found.code === "ENOENT"
          ? "there is no such file"
          : found.message
        : "it is a directory: name the files in it",
    );
    return { ...nothingImported(), skipped: 1 };
  }

  const format = found?.size ? "{bar} {percentage}%  {eta_formatted} left  {name}" : "{value} bytes read from {name}";
  const bar = new SingleBar({ format, clearOnComplete: true, barsize: 30 }, Presets.shades_classic);
  bar.start(found?.size ?? 0, 0, { name: printable(name) });
  let named = 0;
  const source = file === "-" ? process.stdin : createReadStream(file, { highWaterMark: 1 << 20 });
  const imported = await destination
    .importFile(counted(source, bar), {
      queue,
      onProblem: ({ line, cause }) => ++named <= MOST_NAMED && report(line ? `${name}:${line}` : name, cause),
    })
    .finally(() => bar.stop());
  if (imported.skipped > MOST_NAMED) report(name, plural(imported.skipped - MOST_NAMED, "more record"));
  return imported;
}

/** Sends every file, names on standard error what was skipped, and fails the command if anything was. */
export async function sendFiles(files: string[], destination: Destination, queue?: string): Promise<Imported[]> {
  const all: Imported[] = [];
  for (const file of files) all.push(await sendFile(file, destination, queue));
  if (all.some(({ skipped }) => skipped > 0)) process.exitCode = 1;
  return all;
}
