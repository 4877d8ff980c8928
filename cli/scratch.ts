import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Creates a private directory that is removed when the process exits. */
export function createTempDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), "goodput-"));
  process.on("exit", () => rmSync(directory, { recursive: true, force: true }));
  return directory;
}
