import { resolve } from "node:path";
import { existingDirectory, type StoreFlags, toRebuild } from "./destination";

export async function rebuildCommand(flags: StoreFlags): Promise<void> {
  if (!flags.database) existingDirectory(resolve(flags.data));
  const destination = await toRebuild(flags);
  console.log("Counting every stored span again…");
  await destination.caughtUp().finally(destination.close);
  console.log("Done.");
}
