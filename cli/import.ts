import { resolve } from "node:path";
import { loadConfig } from "../lib/config/load";
import { rulesOf } from "../lib/config/schema";
import { destinationFor } from "./destination";
import { sendFiles } from "./read-files";

export async function importCommand(files: string[], options: { data: string; config?: string }): Promise<void> {
  const destination = await destinationFor(
    resolve(options.data),
    options.config ? rulesOf(loadConfig(options.config)) : undefined,
  );
  try {
    if (await sendFiles(files, destination)) process.exitCode = 1;
    console.log(`Imported into ${resolve(options.data)}.`);
  } finally {
    await destination.close();
  }
}
