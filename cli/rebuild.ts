import { resolve } from "node:path";
import { openToRebuild, requireDirectory, type StoreFlags } from "./destination";

export async function rebuildCommand(flags: StoreFlags): Promise<void> {
  if (!flags.database) requireDirectory(resolve(flags.data));
  const destination = await openToRebuild(flags);
  console.log("Counting every stored span again…");
  await destination.caughtUp().finally(destination.close);
  console.log("Done.");
}
