import type { Scenario } from "./run";

/** A few ordinary services in one language, with stock instrumentation. */
export interface System {
  name: string;
  /** Installs and compiles into `directory`, which is kept between runs. */
  build(directory: string): Promise<void>;
  scenarios: Record<string, Scenario>;
}
