import { existsSync } from "node:fs";
import { join } from "node:path";
import { runTool } from "../harness/programs";
import type { System } from "../harness/system";
import { application } from "./application";
import { database, fastApiTracing, hangUps, healthy, jobs, killed, llm, refusals, slow, tagged } from "./scenarios";
import { PYTHON_SOURCES } from "./services";

async function installPackages(directory: string): Promise<void> {
  const pip = join(directory, "venv", "bin", "pip");
  if (!existsSync(pip)) await runTool(["python3.11", "-m", "venv", "venv"], directory);
  await runTool([pip, "install", "--quiet", "--requirement", join(PYTHON_SOURCES, "requirements.txt")], directory);
}

export const pythonSystems: System[] = [
  {
    name: "python",
    build: installPackages,
    application,
    scenarios: {
      healthy,
      refusals,
      slow,
      "hang-ups": hangUps,
      database,
      killed,
      jobs,
      llm,
      "fastapi-tracing": fastApiTracing,
      tagged,
    },
  },
];
