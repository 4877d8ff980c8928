import { Metrics } from "@/lib/metrics/metrics";
import { runtime } from "@/lib/runtime";
import { answer } from "../api/answer";

export const dynamic = "force-dynamic";

const metrics = new Metrics(performance.timeOrigin, () => runtime().residentBytes());

export const GET = answer(
  async (app) => new Response(await metrics.scrape(app, app.now), { headers: { "content-type": metrics.contentType } }),
);
