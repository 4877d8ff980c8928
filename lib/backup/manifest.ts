import { createHash } from "node:crypto";
import { open, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { UserError } from "../errors";
import { refuseNewer } from "../store/sql/migrations";

const MANIFEST = "backup.json";
const manifestSchema = z.object({
  format: z.int(),
  madeAt: z.string(),
  files: z.record(z.string().regex(/^\w[\w.-]*$/), z.string()),
});

async function computeChecksum(file: string, sync = false): Promise<string> {
  const [handle, hash] = [await open(file, sync ? "r+" : "r"), createHash("sha256")];
  if (sync) await handle.sync();
  await pipeline(handle.createReadStream(), hash);
  return hash.digest("hex");
}

/** The manifest is written last, after every other file is on disk. So a backup that has a manifest is complete. */
export async function writeManifest(directory: string, format: number): Promise<void> {
  const files: Record<string, string> = {};
  for (const name of await readdir(directory)) files[name] = await computeChecksum(join(directory, name), true);
  await writeFile(
    join(directory, MANIFEST),
    JSON.stringify({ format, madeAt: new Date().toISOString(), files }, null, 2),
    { mode: 0o600, flush: true },
  );
}

/** Checks every file of a backup against its checksum, and returns the names of the files. */
export async function verifyBackup(directory: string): Promise<string[]> {
  const { format, files } = await readFile(join(directory, MANIFEST), "utf8")
    .then((json) => manifestSchema.parse(JSON.parse(json)))
    .catch(() => {
      throw new UserError(`${directory} is not a finished backup: it has no readable ${MANIFEST}.`);
    });
  refuseNewer(format, directory);
  for (const [name, checksum] of Object.entries(files))
    if ((await computeChecksum(join(directory, name)).catch(() => "")) !== checksum)
      throw new UserError(`${name} in the backup is missing or damaged. Nothing was restored.`);
  return Object.keys(files);
}
