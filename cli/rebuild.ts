import { resolve } from "node:path";
import { destinationFor, existingDirectory, type StoreFlags } from "./destination";

export async function rebuildCommand(flags: StoreFlags): Promise<void> {
  if (!flags.database) existingDirectory(resolve(flags.data));
  const destination = await destinationFor(flags, true);
  console.log("Counting every stored span again…");
  await destination.caughtUp().finally(destination.close);
  console.log("Done.");
}
