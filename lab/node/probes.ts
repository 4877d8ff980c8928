import type { Run } from "../harness/run";

export function startProbes(run: Run, url: string): void {
  const probe = { "user-agent": "kube-probe/1.33" };
  run.repeatInBackground({ name: "GET /healthz", url: `${url}/healthz`, headers: probe }, 1000);
  run.repeatInBackground({ name: "GET /readyz", url: `${url}/readyz`, headers: probe }, 2000);
  const scrape = { "user-agent": "Prometheus/3.5.0" };
  run.repeatInBackground({ name: "GET /metrics", url: `${url}/metrics`, headers: scrape }, 2000);
  const stream = { "user-agent": "Mozilla/5.0 (lab)", accept: "text/event-stream" };
  run.repeatInBackground({ name: "GET /events", url: `${url}/events`, headers: stream }, 100, 4000);
}
