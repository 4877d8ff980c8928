import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { runTool } from "../harness/programs";
import type { Scenario } from "../harness/run";
import type { System } from "../harness/system";
import { application } from "./application";
import { awsScenarios } from "./aws-scenarios";
import { get, mix, post } from "./requests";
import { PROGRAM, startCatalog } from "./services";
import { shopScenarios } from "./shop-scenarios";

const SOURCES = join(PACKAGE_ROOT, "lab", "go", "app");

const mysql: Scenario = {
  about:
    "A catalog works normally on MariaDB. The driver answers each statement that has arguments with driver.ErrSkip.",
  healthy: true,
  async play(run) {
    const catalog = await startCatalog(run);
    const book = get(catalog, "/books/{id}");
    const makeRequest = mix((id) => book(id % 5), post(catalog, "/ratings"), get(catalog, "/books"));
    await run.sendTraffic({ seconds: 8, perSecond: 9, makeRequest });
  },
};

export const goSystems: System[] = [
  {
    name: "go",
    build: (directory) => runTool(["go", "build", "-trimpath", "-o", join(directory, PROGRAM), "."], SOURCES),
    scenarios: { ...shopScenarios, ...awsScenarios, mysql },
    application,
  },
];
