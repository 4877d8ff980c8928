import type { ServeOptions } from "../collector/serve";
import { startThread } from "../collector/thread";
import type { DemoOptions } from "../demo/main";
import { SCENARIOS, type ScenarioName } from "../demo/scenarios";
import { createTempDirectory } from "./scratch";
import { serveCommand } from "./serve";

/** The default configuration of the demo. Its services do not sample, so their spans are complete. */
const DEMO_CONFIG = { sources: { default: "complete" } };

export function demoCommand(
  scenario: ScenarioName,
  flags: Omit<ServeOptions, "data"> & { data?: string },
): Promise<void> {
  return serveCommand(
    { ...flags, data: flags.data ?? createTempDirectory(), otherwise: DEMO_CONFIG },
    ({ addresses, security }) => {
      const [endpoint = "", dashboard = ""] = [addresses.otlpHttp, addresses.dashboard].map((url) =>
        url?.replace(/0\.0\.0\.0/, "127.0.0.1").replace("[::]", "[::1]"),
      );
      const others = Object.keys(SCENARIOS).filter((name) => name !== scenario);
      console.log(
        `\nScenario ${scenario}: ${SCENARIOS[scenario].about}\nOpen the dashboard to watch it. Other scenarios: ${others.join(", ")}.`,
      );
      return startThread("demo", { scenario, endpoint, dashboard, token: security.ownerToken } satisfies DemoOptions);
    },
  );
}
