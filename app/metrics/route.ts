import { Metrics } from "@/lib/metrics/metrics";
import { runtime } from "@/lib/runtime";
import { answer } from "../api/answer";

export const dynamic = "force-dynamic";

const metrics = new Metrics(performance.timeOrigin, () => runtime().residentBytes());

export const GET = answer(
  async (desk) =>
    new Response(await metrics.scrape(desk, desk.now), { headers: { "content-type": metrics.contentType } }),
);
