// Runs Maven, and starts JVMs in the way that costs the least processor time.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { runTool } from "../harness/programs";

export const SOURCES = join(PACKAGE_ROOT, "lab", "java");

/** The lab's JVMs live for seconds, so a quick start matters more than a high top speed. */
const QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xshare:auto", "-Xmx384m"];

/** Compiles a Maven project of this folder into `output`, and copies the project's libraries there. */
export async function buildProject(project: string, output: string, profiles: string[] = []): Promise<void> {
  // Maven would leave the jars of earlier versions on the class path.
  rmSync(join(output, "dependency"), { recursive: true, force: true });
  await runTool(
    ["mvn", "--batch-mode", "--quiet", `-Dlab.output=${output}`, ...profiles.map((name) => `-P${name}`), "compile"],
    join(SOURCES, project),
    { MAVEN_OPTS: [process.env.MAVEN_OPTS ?? "", ...QUICK_START].join(" ") },
  );
}

/** Returns the start of a command that runs a class of a project that was built into `output`. */
export const buildJavaCommand = (output: string): string[] => [
  "java",
  ...QUICK_START,
  "-cp",
  `${join(output, "classes")}:${join(output, "dependency", "*")}`,
];
