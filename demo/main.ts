import { runThread } from "../collector/thread";
import { runScenario } from "./run";
import { SCENARIOS, type ScenarioName } from "./scenarios";

export interface DemoOptions {
  scenario: ScenarioName;
  endpoint: string;
}

await runThread(async ({ scenario, endpoint }: DemoOptions) => {
  const stopping = new AbortController();
  void runScenario(SCENARIOS[scenario], endpoint, stopping.signal);
  // The data is about to be thrown away, so the work under way is not waited for.
  return { ready: true, stop: async () => stopping.abort() };
});
