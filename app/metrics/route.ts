import { Metrics } from "@/lib/metrics/metrics";
import { answer } from "../api/answer";

export const dynamic = "force-dynamic";

const metrics = new Metrics(performance.timeOrigin);

export const GET = answer(
  async (desk) =>
    new Response(await metrics.scrape(desk, desk.now), { headers: { "content-type": metrics.contentType } }),
);
