import { Metrics } from "@/lib/metrics/metrics";
import { runtime } from "@/lib/runtime";
import { defineRoute } from "../api/define-route";

export const dynamic = "force-dynamic";

const metrics = new Metrics(performance.timeOrigin, () => runtime().residentBytes());

export const GET = defineRoute(
  async (app) => new Response(await metrics.scrape(app, app.now), { headers: { "content-type": metrics.contentType } }),
);
