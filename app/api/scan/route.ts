import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { scan } from "@/lib/queries/operations/scan";
import { defineRoute } from "../define-route";
import { streamResponse } from "../stream";

export const GET = defineRoute(async ({ store, selection, parameters, now }) => {
  const { q } = parseParameters(PARAMETERS.search, parameters);
  async function* generateLines(): AsyncGenerator<string> {
    for await (const progress of scan(store, selection, q, now)) yield `${JSON.stringify(progress)}\n`;
  }
  return streamResponse(generateLines(), { "content-type": "application/x-ndjson" });
});
