import { resolve } from "node:path";

import { describeImports, describeLacking, pageAfterImport } from "../lib/queries/overview/imported";
import { openToImport, type StoreFlags } from "./destination";
import { importFiles } from "./import-files";

export async function importCommand(files: string[], options: StoreFlags & { queue?: string }): Promise<void> {
  const data = options.database ? "the database" : resolve(options.data);
  const destination = await openToImport(options);
  try {
    const imports = await importFiles(files, destination, options.queue);
    const page = pageAfterImport(imports);
    console.log(`Read ${describeImports(imports)} into ${data}.`);
    for (const sentence of describeLacking(imports)) console.log(`  ${sentence}`);
    const { dashboard = "http://127.0.0.1:3000" } = destination;
    if (page && options.database) console.log(`Open ${page} on a dashboard.`);
    else if (page)
      console.log(
        `${destination.dashboard ? "Open" : "Start Goodput on that directory, and open"} ${dashboard}${page}`,
      );
  } finally {
    await destination.close();
  }
}
