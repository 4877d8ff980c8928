import { Metrics } from "@/lib/metrics/metrics";
import { runtime } from "@/lib/runtime";

export const dynamic = "force-dynamic";

const metrics = new Metrics(performance.timeOrigin);

export async function GET(): Promise<Response> {
  return new Response(await metrics.scrape(runtime(), Date.now()), {
    headers: { "content-type": metrics.contentType },
  });
}
