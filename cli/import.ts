import { resolve } from "node:path";
import { sum } from "../lib/collections";
import { loadConfig } from "../lib/config/load";
import { plural } from "../lib/format";
import { windowAround } from "../lib/queries/imported";
import { destinationFor } from "./destination";
import { sendFiles } from "./read-files";

export async function importCommand(files: string[], options: { data: string; config?: string }): Promise<void> {
  const data = resolve(options.data);
  const destination = await destinationFor(data, options.config ? loadConfig(options.config) : undefined);
  try {
    const all = await sendFiles(files, destination);
    const window = windowAround(all);
    console.log(`Read ${plural(sum(all.map(({ spans }) => spans)), "span")} into ${data}.`);
    const { dashboard = "http://127.0.0.1:3000" } = destination;
    if (window)
      console.log(
        `${destination.dashboard ? "Open" : "Start Goodput on that directory, and open"} ${dashboard}/?from=${window.from}&to=${window.to}`,
      );
  } finally {
    await destination.close();
  }
}
