import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadConfig } from "../lib/config/load";
import { UserError } from "../lib/errors";
import { destinationFor } from "./destination";

export async function rebuildCommand(options: { data: string; config?: string }): Promise<void> {
  const data = resolve(options.data);
  if (!existsSync(data)) throw new UserError(`there is no data in ${data}. Name the directory with --data.`);
  const destination = await destinationFor(data, options.config ? loadConfig(options.config) : undefined, true);
  console.log("Counting every stored span again…");
  await destination.caughtUp().finally(destination.close);
  console.log("Done.");
}
