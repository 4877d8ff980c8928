import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { runTool } from "../harness/programs";
import type { System } from "../harness/system";
import { application } from "./application";
import { faultScenarios } from "./scenarios/faults";
import { graphqlScenarios } from "./scenarios/graphql";
import { jobScenarios } from "./scenarios/jobs";
import { normalScenarios } from "./scenarios/normal";
import { taggedScenarios } from "./scenarios/tagged";

const APPS = join(PACKAGE_ROOT, "lab", "node", "apps");

async function build(directory: string): Promise<void> {
  cpSync(APPS, directory, { recursive: true });
  const lock = join(APPS, "package-lock.json");
  const installedLock = join(directory, "node_modules", ".installed-lock.json");
  if (!existsSync(installedLock) || !readFileSync(installedLock).equals(readFileSync(lock))) {
    await runTool(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], directory);
    cpSync(lock, installedLock);
  }
  // The tagged scenario uses `goodput/instrument` as it is built in this checkout.
  for (const file of ["package.json", "dist/instrument.js"])
    cpSync(join(PACKAGE_ROOT, file), join(directory, "node_modules", "goodput", file));
}

const scenarios = { ...normalScenarios, ...faultScenarios, ...jobScenarios, ...graphqlScenarios, ...taggedScenarios };

export const nodeSystems: System[] = [{ name: "node", build, scenarios, application }];
