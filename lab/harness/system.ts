import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";
import type { Application } from "./application";
import type { Scenario } from "./run";

/** A few ordinary services in one language, with stock instrumentation. */
export interface System {
  name: string;
  /** Installs and compiles into `directory`, which is kept between runs. */
  build(directory: string): Promise<void>;
  scenarios: Record<string, Scenario>;
  application: Application;
}

export const BUILD = join(PACKAGE_ROOT, "lab", "build");

export async function buildSystem({ name, build }: System): Promise<void> {
  mkdirSync(join(BUILD, name), { recursive: true });
  await build(join(BUILD, name));
}
