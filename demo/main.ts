// The entry point of the thread that `goodput demo` runs beside the server.
import { setTimeout } from "node:timers/promises";
import { runThread } from "../collector/thread";
import { sendBacklog } from "./backlog";
import { runScenario } from "./run";
import { SCENARIOS, type ScenarioName } from "./scenarios";

export interface DemoOptions {
  scenario: ScenarioName;
  endpoint: string;
  dashboard: string;
  token: string;
}

const BACKLOG_AFTER_MS = 1500;

await runThread(async ({ scenario, endpoint, dashboard, token }: DemoOptions) => {
  process.env.OTEL_EXPORTER_OTLP_TRACES_HEADERS = `authorization=Bearer%20${token}`;
  const stopping = new AbortController();
  void runScenario(SCENARIOS[scenario], endpoint, stopping.signal);
  // Send the old dead letters after the first live spans, so that a page which is opened at once shows the live
  // traffic.
  void setTimeout(BACKLOG_AFTER_MS, undefined, { signal: stopping.signal })
    .then(() => sendBacklog(endpoint, dashboard, token))
    .catch((error) => stopping.signal.aborted || console.error("goodput: the demo has no dead letters:", error));
  // Stopping does not wait for calls in progress, because the data is about to be thrown away.
  return { ready: true, stop: async () => stopping.abort() };
});
