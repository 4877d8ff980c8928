import { resolve } from "node:path";

import { loadConfig } from "../lib/config/load";

import { contentsOf, pageFor } from "../lib/queries/imported";
import { destinationFor } from "./destination";
import { sendFiles } from "./read-files";

export async function importCommand(
  files: string[],
  options: { data: string; config?: string; queue?: string },
): Promise<void> {
  const data = resolve(options.data);
  const destination = await destinationFor(data, options.config ? loadConfig(options.config) : undefined);
  try {
    const all = await sendFiles(files, destination, options.queue);
    const page = pageFor(all);
    console.log(`Read ${contentsOf(all)} into ${data}.`);
    const { dashboard = "http://127.0.0.1:3000" } = destination;
    if (page)
      console.log(
        `${destination.dashboard ? "Open" : "Start Goodput on that directory, and open"} ${dashboard}${page}`,
      );
  } finally {
    await destination.close();
  }
}
