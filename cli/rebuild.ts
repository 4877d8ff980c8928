import { resolve } from "node:path";
import { existingDirectory, openToRebuild, type StoreFlags } from "./destination";

export async function rebuildCommand(flags: StoreFlags): Promise<void> {
  if (!flags.database) existingDirectory(resolve(flags.data));
  const destination = await openToRebuild(flags);
  console.log("Counting every stored span again…");
  await destination.caughtUp().finally(destination.close);
  console.log("Done.");
}
